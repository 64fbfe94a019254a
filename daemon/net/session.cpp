#include "daemon/net/session.h"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/write.hpp>

#include "daemon/net/throttled_log.h"
#include "proto/address.h"
#include "proto/tcp_options.h"

namespace mife {

Session::Session(tcp::socket socket, Refusals& refusals)
    : socket_(std::move(socket)), refusals_(refusals), deadline_(socket_.get_executor()) {
  error_code gone;
  const tcp::endpoint remote = socket_.remote_endpoint(gone);
  peer_ = Address{remote.address().to_string(), remote.port()};
  cancel_deadline();
  set_tcp_options(socket_.native_handle());
  // Ends a peer that takes none of what is sent to it. Keep-alive covers only a silent line.
  constexpr unsigned stall_ms = 120'000;
  setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &stall_ms, sizeof stall_ms);
}

void Session::count_refusal(Refusal reason, const std::string& text) {
  refusals_.count(reason, peer_.host + ": " + text);
}

void Session::turn_away(const std::string& reason) {
  count_refusal(Refusal::limit, reason);
  warn_throttled("refused " + peer_.text() + ": " + reason);
  error_code ignored;
  std::ignore = socket_.non_blocking(true, ignored);
  socket_.write_some(asio::buffer(refusal(reason)), ignored);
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

void Session::close() {
  error_code ignored;
  std::ignore = socket_.close(ignored);
}

awaitable<std::optional<std::string_view>> Session::read_message() {
  constexpr std::chrono::seconds frame_patience(60);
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
    const std::span<char> space = reader_.space();
    const auto [error, bytes] =
        co_await socket_.async_read_some(asio::buffer(space.data(), space.size()),
                                         asio::bind_cancellation_slot(cancel_read_.slot(), as_result));
    cancel_read_.slot().clear();
    reader_.commit(bytes);
    if (error == asio::error::eof) reader_.finish();
    if (error) reading_stopped_ = true;
  }
}

awaitable<bool> Session::write(std::vector<std::string_view> frames) {
  std::vector<asio::const_buffer> buffers;
  buffers.reserve(frames.size());
  for (const std::string_view frame : frames) buffers.emplace_back(frame.data(), frame.size());
  const auto [error, bytes] = co_await asio::async_write(socket_, buffers, as_result);
  co_return !error;
}

awaitable<bool> Session::write(std::string frame) {
  std::vector<std::string_view> frames(1, frame);
  co_return co_await write(std::move(frames));
}

awaitable<void> Session::close_gently() {
  using namespace std::chrono_literals;
  constexpr std::size_t scrap_bytes = 16'384;
  error_code ignored;
  std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored);
  std::string scrap(scrap_bytes, '\0');
  for (const auto end = std::chrono::steady_clock::now() + 2s; std::chrono::steady_clock::now() < end;) {
    close_after(200ms);
    const auto [error, bytes] = co_await socket_.async_read_some(asio::buffer(scrap), as_result);
    if (error) break;
  }
  close();
}

void Session::stop_reading() {
  reading_stopped_ = true;
  cancel_read_.emit(asio::cancellation_type::total);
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
