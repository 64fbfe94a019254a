#include "proto/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>

namespace mife {

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":/ ") != std::string_view::npos) {
    return std::nullopt;
  }
  Address address{std::string(host)};
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  if (host.empty() || error != std::errc() || end != text.end()) return std::nullopt;
  return address;
}

bool Address::is_loopback() const {
  constexpr std::uint32_t loopback_net = 127;
  in_addr v4{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &v4) == 1 && ntohl(v4.s_addr) >> 24U == loopback_net);
}

std::string Address::text() const {
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

}  // namespace mife
