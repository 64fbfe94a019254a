#include "daemon/net/link.h"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/write.hpp>

#include "daemon/base/limits.h"
#include "proto/tcp_options.h"

namespace mife {
namespace {

constexpr std::size_t least_cipher_bytes = 4096;
constexpr std::size_t most_cipher_bytes = std::size_t{64} << 10U;

// Every TLS connection starts with a handshake record of major version 3.
bool may_be_tls(std::string_view first_bytes) {
  return std::string_view("\x16\x03").starts_with(first_bytes.substr(0, 2));
}

}  // namespace

void Link::set_options() {
  set_tcp_options(socket_.native_handle());
  constexpr unsigned stall_ms = std::chrono::milliseconds(stall_patience).count();
  setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &stall_ms, sizeof stall_ms);
}

awaitable<bool> Link::shake_hands(TlsContext context, std::string server_host) {
  cipher_.resize(least_cipher_bytes);
  if (!server_host.empty()) tls_.emplace(context, server_host);
  for (;;) {
    if (tls_) {
      const bool is_done = tls_->shake_hands();
      if (!co_await flush_tls()) co_return false;
      if (is_done) co_return true;
    }
    const auto [error, bytes] = co_await read_raw(cipher_);
    const std::string_view input(cipher_.data(), bytes);
    is_spoken_to_in_the_clear_ = !tls_ && !may_be_tls(input);
    if (error || is_spoken_to_in_the_clear_) co_return false;
    if (!tls_) tls_.emplace(context);
    tls_->take_input(input);
  }
}

awaitable<std::pair<error_code, std::size_t>> Link::read_raw(std::span<char> space) {
  const auto [error, bytes] = co_await socket_.async_read_some(
      asio::buffer(space.data(), space.size()), asio::bind_cancellation_slot(cancel_read_.slot(), as_result));
  cancel_read_.slot().clear();
  co_return std::pair(error, bytes);
}

awaitable<std::pair<error_code, std::size_t>> Link::read_some(std::span<char> space) {
  if (!tls_) co_return co_await read_raw(space);
  std::pair<error_code, std::size_t> outcome;
  try {
    outcome.second = tls_->read(space);
    if (outcome.second > 0) co_return outcome;
    if (tls_->has_ended()) co_return std::pair<error_code, std::size_t>(asio::error::eof, 0);
    const auto [error, bytes] = co_await read_raw(cipher_);
    tls_->take_input({cipher_.data(), bytes});
    if (bytes == cipher_.size()) cipher_.resize(std::min(4 * bytes, most_cipher_bytes));
    outcome = {error, tls_->read(space)};
  } catch (const TlsError&) {
    outcome = {asio::error::connection_aborted, 0};
  }
  co_return outcome;
}

awaitable<bool> Link::write(std::vector<std::string_view> pieces) {
  if (!tls_) {
    std::vector<asio::const_buffer> buffers;
    buffers.reserve(pieces.size());
    for (const std::string_view piece : pieces) buffers.emplace_back(piece.data(), piece.size());
    const auto [error, bytes] = co_await asio::async_write(socket_, buffers, as_result);
    co_return !error;
  }
  try {
    std::size_t unflushed = 0;
    for (const std::string_view piece : pieces) {
      for (std::size_t first = 0; first < piece.size(); first += most_cipher_bytes) {
        const std::string_view part = piece.substr(first, most_cipher_bytes);
        tls_->write(part);
        unflushed += part.size();
        if (unflushed < most_cipher_bytes) continue;
        unflushed = 0;
        if (!co_await flush_tls()) co_return false;
      }
    }
  } catch (const TlsError&) {
    co_return false;
  }
  co_return co_await flush_tls();
}

awaitable<bool> Link::write(std::string bytes) {
  std::vector<std::string_view> pieces(1, bytes);
  co_return co_await write(std::move(pieces));
}

awaitable<bool> Link::flush_tls() {
  const std::string output = tls_ ? tls_->take_output() : std::string();
  if (output.empty()) co_return true;
  const auto [error, bytes] = co_await asio::async_write(socket_, asio::buffer(output), as_result);
  co_return !error;
}

awaitable<void> Link::end_writing() {
  if (tls_) tls_->end();
  co_await flush_tls();
  error_code ignored;
  std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored);
}

void Link::close() {
  error_code ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace mife
