#pragma once

#include <memory>
#include <vector>

#include "config/access.h"
#include "daemon/base/limits.h"
#include "daemon/net/sessions.h"
#include "proto/address.h"

namespace mife {

// One port, and the sessions that it has accepted.
class Listener {
 public:
  using MakeSession = std::shared_ptr<Session> (*)(tcp::socket, Services&);

  // Binds at once.
  Listener(asio::io_context& context, Port port, Services& services, MakeSession make_session);

  const Address& address() const { return address_; }

  void stop_accepting();
  void for_each(void (Session::*action)());
  void close_those_that_tls_would_refuse();
  std::size_t open_sessions();

 private:
  awaitable<void> accept();

  tcp::acceptor acceptor_;
  Address address_;
  Port port_;
  Services& services_;
  MakeSession make_session_;
  std::vector<std::weak_ptr<Session>> sessions_;
};

}  // namespace mife
