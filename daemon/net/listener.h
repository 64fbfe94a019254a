#pragma once

#include <memory>
#include <vector>

#include "config/settings.h"
#include "daemon/net/session.h"

namespace mife {

// One port, and the sessions that it has accepted.
class Listener {
 public:
  using MakeSession = std::function<std::shared_ptr<Session>(tcp::socket, PortState&)>;

  // Binds at once.
  Listener(asio::io_context& context, Port port, const Settings& settings, MakeSession make_session);

  const Address& address() const { return address_; }

  const Refusals& refusals() const { return port_.refusals; }
  void stop_accepting() { acceptor_.close(); }
  void for_each(void (Session::*action)());
  void close_those_that_tls_would_refuse();
  std::size_t open_sessions();

 private:
  awaitable<void> accept();
  void serve(tcp::socket socket);

  tcp::acceptor acceptor_;
  Address address_;
  PortState port_;
  const Settings& settings_;
  MakeSession make_session_;
  std::vector<std::weak_ptr<Session>> sessions_;
};

}  // namespace mife
