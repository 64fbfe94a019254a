#pragma once

#include "daemon/net/session.h"
#include "daemon/stream/registry.h"

namespace mife {

// A connection about a stream. It finds where that is served, and if at another daemon, relays to it.
class StreamSession : public Session {
 public:
  StreamSession(tcp::socket connection, PortState& shared, Registry& registry)
      : Session(std::move(connection), shared),
        registry_(registry),
        owner_deadline_(socket().get_executor()) {}

 protected:
  using Where = Place::Kind;

  // Gives `moving` if the patience runs out. A stream that is absent is asked for, if these tags would create
  // it. What another daemon has relayed is never passed on again. Throws ProtocolError.
  awaitable<Where> find_owner(std::string stream, bool is_relayed, std::chrono::nanoseconds patience,
                              const std::vector<std::string>* tags = nullptr);
  bool has_moved() const;  // From the place that was found.

  // Sends `first` to the owner, and then carries bytes both ways until the owner hangs up.
  awaitable<void> pipe(std::string first);
  // Sends `request`, and returns all that comes before the owner hangs up or the time is over.
  awaitable<std::string> exchange(std::string request, std::chrono::nanoseconds patience);
  void leave_owner();  // Ends any of the three.
  void forget_owner() {
    term_.reset();
    owner_.reset();
  }

  Registry& registry() const { return registry_; }
  const Access& access() const { return registry_.settings().access; }

 private:
  awaitable<void> connect(Address address);  // Sets `owner_` if it can.
  void hang_up_after(std::chrono::nanoseconds patience);

  Registry& registry_;
  std::string stream_;
  std::optional<std::uint64_t> term_;
  bool has_left_ = false;
  bool has_warned_ = false;
  asio::steady_timer owner_deadline_;
  std::optional<Link> owner_;
};

}  // namespace mife
