#include "daemon/net/listener.h"

#include "daemon/base/throttled_log.h"

namespace mife {
namespace {

tcp::acceptor bind(asio::io_context& context, const Address& address, Port port) {
  try {
    return {context,
            tcp::resolver(context).resolve(address.host, std::to_string(address.port)).begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.text() + " (listen." +
                             std::string(port_names.at(static_cast<std::size_t>(port))) +
                             "): " + error.code().message());
  }
}

}  // namespace

Listener::Listener(asio::io_context& context, Port port, const Settings& settings, MakeSession make_session)
    : acceptor_(bind(context, settings.listen.of(port), port)),
      address_{acceptor_.local_endpoint().address().to_string(), acceptor_.local_endpoint().port()},
      port_{port},
      settings_(settings),
      make_session_(std::move(make_session)) {
  spawn(context.get_executor(), accept());
}

awaitable<void> Listener::accept() {
  constexpr std::chrono::milliseconds pause(100);
  Signal never(acceptor_.get_executor());
  while (acceptor_.is_open()) {
    tcp::socket socket(acceptor_.get_executor());
    const auto [error] = co_await acceptor_.async_accept(socket, as_result);
    if (!acceptor_.is_open()) break;
    if (error) {
      // Out of descriptors, most likely. Trying again at once would only spin.
      warn_throttled("cannot accept a connection on " + address_.text() + ": " + error.message());
      co_await never.wait(pause);
      continue;
    }
    attempt("taking a connection", [&] { serve(std::move(socket)); });
  }
}

void Listener::serve(tcp::socket socket) {
  const auto session = make_session_(std::move(socket), port_);
  const TlsContext* tls = settings_.access.tls_of(port_.port);
  if (open_sessions() >= max_sessions)
    return session->turn_away(
        address_.text() + " has its limit of " + std::to_string(max_sessions) + " connections",
        tls != nullptr);
  sessions_.push_back(session);
  spawn(acceptor_.get_executor(), session->serve(tls != nullptr ? std::optional(*tls) : std::nullopt),
        session);
}

void Listener::for_each(void (Session::*action)()) {
  for (const auto& weak : sessions_) {
    if (const auto session = weak.lock()) attempt("a connection", [&] { ((*session).*action)(); });
  }
}

void Listener::close_those_that_tls_would_refuse() {
  const TlsContext* tls = settings_.access.tls_of(port_.port);
  for (const auto& weak : sessions_) {
    const auto session = weak.lock();
    if (session && tls != nullptr && !std::as_const(*session).link().is_accepted_by(*tls)) session->close();
  }
}

std::size_t Listener::open_sessions() {
  std::erase_if(sessions_, [](const auto& session) { return session.expired(); });
  return sessions_.size();
}

}  // namespace mife
