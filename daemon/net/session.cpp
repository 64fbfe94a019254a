#include "daemon/net/session.h"

#include "daemon/base/throttled_log.h"

namespace mife {

Session::Session(tcp::socket socket, PortState& port)
    : link_(std::move(socket)), port_(port), deadline_(link_.socket().get_executor()) {
  error_code gone;
  const tcp::endpoint remote = link_.socket().remote_endpoint(gone);
  peer_ = Address{remote.address().to_string(), remote.port()};
  cancel_deadline();
  link_.set_options();
}

awaitable<void> Session::serve(std::optional<TlsContext> tls) {
  std::string failure;
  try {
    if (tls) close_after(greeting_patience);
    if (!tls || co_await link_.shake_hands(*tls)) {
      cancel_deadline();
      co_return co_await run();
    }
  } catch (const TlsError& error) {
    failure = std::string("TLS failed: ") + error.what();
  }
  if (link_.is_spoken_to_in_the_clear()) {
    const ProtocolError error(Refusal::tls, "this port needs TLS");
    co_return co_await refuse(error);
  }
  if (failure.empty()) co_return;
  count_refusal(Refusal::tls, failure);
  warn_throttled("refused " + peer_.text() + ": " + failure);
  co_await close_gently();
}

void Session::count_refusal(Refusal reason, const std::string& text) {
  port_.refusals.count(reason, peer_.host + ": " + text);
}

void Session::turn_away(const std::string& reason, bool expects_tls) {
  count_refusal(Refusal::limit, reason);
  warn_throttled("refused " + peer_.text() + ": " + reason);
  error_code ignored;
  std::ignore = link_.socket().non_blocking(true, ignored);
  if (!expects_tls) link_.socket().write_some(asio::buffer(refusal(reason)), ignored);
  close();
}

awaitable<void> Session::refuse(ProtocolError error) {
  const std::string reason = error.what();
  count_refusal(error.reason, reason);
  warn_throttled("refused " + peer_.text() + ": " + reason);
  close_after(greeting_patience);
  co_await write(refusal(reason));
  co_await close_gently();
}

awaitable<std::optional<std::string_view>> Session::read_message() {
  for (bool is_timed = false;;) {
    if (const auto message = reader_.next()) {
      if (is_timed) cancel_deadline();
      co_return message;
    }
    if (reader_.awaited_bytes() > 0) co_await make_room_for(reader_.awaited_bytes());
    // A peer may be silent between frames for as long as it likes, but not within one.
    if (reader_.is_within_frame() && !is_timed && !has_deadline()) {
      is_timed = true;
      limit_reading_to(frame_patience);
    }
    if (timed_out_) throw ProtocolError(Refusal::timed_out, "timed out: no whole message came in time");
    if (reading_stopped_) co_return std::nullopt;
    const auto [error, bytes] = co_await link_.read_some(reader_.space());
    reader_.commit(bytes);
    if (error == asio::error::eof) reader_.finish();
    if (error) reading_stopped_ = true;
  }
}

awaitable<void> Session::close_gently() {
  using namespace std::chrono_literals;
  constexpr std::size_t scrap_bytes = 16'384;
  close_after(greeting_patience);
  co_await link_.end_writing();
  std::string scrap(scrap_bytes, '\0');
  for (const auto end = std::chrono::steady_clock::now() + 2s; std::chrono::steady_clock::now() < end;) {
    close_after(200ms);
    const auto [error, bytes] = co_await link_.socket().async_read_some(asio::buffer(scrap), as_result);
    if (error) break;
  }
  close();
}

void Session::stop_reading() {
  reading_stopped_ = true;
  link_.cancel_read();
}

void Session::limit_reading_to(std::chrono::nanoseconds patience) {
  at_deadline(patience, [](Session& session) {
    session.timed_out_ = true;
    session.stop_reading();
  });
}

void Session::close_after(std::chrono::nanoseconds patience) {
  at_deadline(patience, [](Session& session) { session.close(); });
}

void Session::at_deadline(std::chrono::nanoseconds patience, void (*action)(Session&)) {
  deadline_.expires_after(patience);
  deadline_.async_wait([weak = weak_from_this(), action](error_code /*cancelled*/) {
    // The expiry decides, because a wait that is already over can no longer be cancelled.
    const auto session = weak.lock();
    if (session && session->deadline_.expiry() <= std::chrono::steady_clock::now()) action(*session);
  });
}

}  // namespace mife
