#include "daemon/net/listener.h"

#include "daemon/net/services.h"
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

Listener::Listener(asio::io_context& context, Port port, Services& services, MakeSession make_session)
    : acceptor_(bind(context, services.settings.listen.of(port), port)),
      address_{acceptor_.local_endpoint().address().to_string(), acceptor_.local_endpoint().port()},
      port_(port),
      services_(services),
      make_session_(make_session) {
  spawn(context.get_executor(), accept());
}

awaitable<void> Listener::accept() {
  constexpr std::chrono::milliseconds pause(100);
  Signal never(acceptor_.get_executor());
  while (acceptor_.is_open()) {
    auto [error, socket] = co_await acceptor_.async_accept(as_result);
    if (!acceptor_.is_open()) break;
    if (error) {
      // Out of descriptors, most likely. Trying again at once would only spin.
      warn_throttled("cannot accept a connection on " + address_.text() + ": " + error.message());
      co_await never.wait(pause);
      continue;
    }
    const auto session = make_session_(std::move(socket), services_);
    const TlsContext* tls = services_.settings.access.tls_of(port_);
    if (open_sessions() < max_sessions) {
      sessions_.push_back(session);
      spawn(acceptor_.get_executor(), session->serve(tls != nullptr ? std::optional(*tls) : std::nullopt),
            session);
    } else {
      session->turn_away(
          address_.text() + " has its limit of " + std::to_string(max_sessions) + " connections",
          tls != nullptr);
    }
  }
}

void Listener::stop_accepting() {
  acceptor_.close();
}

void Listener::for_each(void (Session::*action)()) {
  for (const auto& weak : sessions_) {
    if (const auto session = weak.lock()) ((*session).*action)();
  }
}

void Listener::close_those_that_tls_would_refuse() {
  const TlsContext* tls = services_.settings.access.tls_of(port_);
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
