#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "daemon/net/link.h"
#include "daemon/net/services.h"

namespace mife {

// Finds where one connection's stream is served, and if that is at another daemon, connects to it.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  enum class Way : std::uint8_t { here, there, absent, none };

  // A connection that another daemon has relayed is never passed on again.
  Relay(const asio::any_io_executor& executor, Services& services, Port port, std::string stream,
        bool is_relayed);

  // Waits while the stream is moving. One that is absent is asked for, if these tags would create it. Throws
  // ProtocolError.
  awaitable<Way> find(std::chrono::nanoseconds patience, const std::vector<std::string>* tags = nullptr);

  // The stream has left the place that was found.
  bool is_outdated() const;
  bool is_passing_on() const { return link_.has_value(); }

  // Sends `first`, and then carries bytes both ways until the owner hangs up.
  awaitable<void> pipe(Link& peer, std::string first, std::shared_ptr<void> peers_owner);

  // Sends `request`, and returns all that comes before the owner hangs up or the time is over.
  awaitable<std::string> exchange(std::string request, std::chrono::nanoseconds patience);

  void close();

 private:
  awaitable<bool> connect(Address address);
  void hang_up_after(std::chrono::nanoseconds patience);

  Services& services_;
  Port port_;
  std::string stream_;
  bool is_relayed_;
  bool has_warned_ = false;
  bool is_closed_ = false;
  std::optional<std::uint64_t> term_;
  asio::steady_timer deadline_;
  std::optional<Link> link_;
};

}  // namespace mife
