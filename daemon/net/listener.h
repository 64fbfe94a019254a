#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "daemon/net/sessions.h"
#include "proto/address.h"

namespace mife {

// One port, and the sessions that it has accepted.
class Listener {
 public:
  static constexpr std::size_t max_sessions = 4096;

  using MakeSession = std::shared_ptr<Session> (*)(tcp::socket, Services&);

  // Binds at once. `setting` names the port in the error if that fails.
  Listener(asio::io_context& context, const Address& address, std::string_view setting, Services& services,
           MakeSession make_session);

  const Address& address() const { return address_; }

  void stop_accepting();
  void wind_down_sessions();
  void close_sessions();
  std::size_t open_sessions();

 private:
  awaitable<void> accept();

  tcp::acceptor acceptor_;
  Address address_;
  Services& services_;
  MakeSession make_session_;
  std::vector<std::weak_ptr<Session>> sessions_;
};

}  // namespace mife
