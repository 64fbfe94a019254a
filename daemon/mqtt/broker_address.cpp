#include "daemon/mqtt/broker_address.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

namespace mife {
namespace {

bool takes_connections(const addrinfo& address, const std::stop_token& stop) {
  constexpr int poll_ms = 100;
  constexpr int max_polls = 30;
  pollfd probe{socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), POLLOUT, 0};
  if (probe.fd < 0) return false;
  if (connect(probe.fd, address.ai_addr, address.ai_addrlen) == 0 || errno == EINPROGRESS) {
    for (int polls = 0; polls < max_polls && probe.revents == 0 && !stop.stop_requested(); ++polls)
      poll(&probe, 1, poll_ms);
  }
  close(probe.fd);
  return probe.revents == POLLOUT;
}

}  // namespace

std::optional<std::string> fallback_address(const Address& broker, const std::stop_token& stop) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(broker.host.c_str(), std::to_string(broker.port).c_str(), &hints, &first) != 0)
    return std::nullopt;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  if (first->ai_next == nullptr || takes_connections(*first, stop)) return std::nullopt;
  for (const addrinfo* other = first->ai_next; other != nullptr; other = other->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (takes_connections(*other, stop) && getnameinfo(other->ai_addr, other->ai_addrlen, text.data(),
                                                       text.size(), nullptr, 0, NI_NUMERICHOST) == 0)
      return text.data();
  }
  return std::nullopt;
}

}  // namespace mife
