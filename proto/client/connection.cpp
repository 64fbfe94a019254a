#include "proto/client/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "proto/framing.h"
#include "proto/tcp_options.h"

namespace mife {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

namespace {

using namespace std::chrono_literals;

constexpr std::size_t tls_piece_bytes = std::size_t{128} << 10U;

}  // namespace

struct Connection::State {
  std::string peer;
  std::chrono::milliseconds send_patience = -1ms;  // For ever.
  asio::io_context context;
  tcp::socket socket{context};
  std::unique_ptr<TlsCodec> tls;
  std::string cipher;
  bool has_answered = false;
  FrameReader reader;

  void connect(const Address& address, const Remote& remote) {
    peer = address.text();
    if (remote.addresses.size() > 1) send_patience = remote.silence();
    error_code error;
    const auto endpoints = tcp::resolver(context).resolve(address.host, std::to_string(address.port), error);
    if (!error) {
      error = asio::error::timed_out;
      asio::async_connect(socket, endpoints,
                          [&error](error_code outcome, const tcp::endpoint&) { error = outcome; });
      context.run_for(remote.silence() / 3);
    }
    if (error)
      throw ConnectionLost(
          fmt::format("cannot connect to {}: {}. Is `mife serve` running there?", peer, error.message()));
    set_tcp_options(socket.native_handle());
    socket.non_blocking(true);
    if (!remote.tls) return;
    tls = std::make_unique<TlsCodec>(*remote.tls, address.host);
    cipher.resize(tls_piece_bytes);
    for (;;) {
      const bool is_done = securely([this] { return tls->shake_hands(); });
      write_raw(tls->take_output());
      if (is_done) return;
      if (!feed_tls(remote.silence())) check(asio::error::timed_out);
    }
  }

  // A refused client certificate is told of after the handshake, in place of the first answer.
  template <class Work>
  std::invoke_result_t<Work> securely(Work work) const {
    try {
      return work();
    } catch (const TlsError& error) {
      const std::string text = fmt::format("TLS with {} failed: {}", peer, error.what());
      if (has_answered) throw ConnectionLost(text);
      throw Refused(text);
    }
  }

  bool is_ready(short events, std::chrono::milliseconds patience) {
    pollfd waiting{.fd = socket.native_handle(), .events = events};
    return poll(&waiting, 1, static_cast<int>(patience.count())) != 0;
  }

  void write_raw(std::string_view bytes) {
    while (!bytes.empty()) {
      error_code error;
      bytes.remove_prefix(socket.write_some(asio::buffer(bytes), error));
      if (error == asio::error::would_block)
        error = is_ready(POLLOUT, send_patience) ? error_code() : asio::error::timed_out;
      check(error);
    }
  }

  // These give 0 if nothing came in time.
  std::size_t read_raw(std::span<char> space, std::chrono::milliseconds patience) {
    while (is_ready(POLLIN, patience)) {
      error_code error;
      const std::size_t bytes = socket.read_some(asio::buffer(space.data(), space.size()), error);
      if (error == asio::error::would_block) continue;
      check(error);
      return bytes;
    }
    return 0;
  }

  std::size_t read(std::span<char> space, std::chrono::milliseconds patience) {
    if (!tls) return read_raw(space, patience);
    for (;;) {
      if (const std::size_t bytes = securely([&] { return tls->read(space); }); bytes > 0) {
        has_answered = true;
        return bytes;
      }
      if (tls->has_ended()) check(asio::error::eof);
      if (!feed_tls(patience)) return 0;
    }
  }

  bool feed_tls(std::chrono::milliseconds patience) {
    const std::size_t bytes = read_raw(cipher, patience);
    tls->take_input({cipher.data(), bytes});
    return bytes > 0;
  }

  void check(const error_code& error) const {
    if (error == asio::error::eof)
      throw ConnectionLost(fmt::format("the daemon at {} closed the connection", peer));
    if (error) throw ConnectionLost(fmt::format("lost the daemon at {}: {}", peer, error.message()));
  }
};

Connection::Connection(Remote& remote) {
  for (std::size_t left = remote.addresses.size();; --left) {
    std::ranges::rotate(remote.addresses, remote.addresses.begin() + 1);
    try {
      state_ = std::make_unique<State>();
      state_->connect(remote.addresses.back(), remote);
      return;
    } catch (const ConnectionLost&) {
      if (left == 1) throw;
    }
  }
}

const std::string& Connection::peer() const {
  return state_->peer;
}

Connection::~Connection() = default;

void Connection::send(std::string_view frame) {
  if (!state_->tls) return state_->write_raw(frame);
  for (std::size_t first = 0; first < frame.size(); first += tls_piece_bytes) {
    state_->securely([&] { state_->tls->write(frame.substr(first, tls_piece_bytes)); });
    state_->write_raw(state_->tls->take_output());
  }
}

std::optional<std::string_view> Connection::receive(std::chrono::milliseconds patience) {
  for (;;) {
    if (const auto message = state_->reader.next()) return message;
    const std::size_t bytes = state_->read(state_->reader.space(), patience);
    if (bytes == 0) return std::nullopt;
    state_->reader.commit(bytes);
  }
}

std::string_view Connection::receive_bytes(std::chrono::milliseconds patience) {
  const std::span<char> space = state_->reader.space();
  const std::size_t bytes = state_->read(space, patience);
  if (bytes == 0) state_->check(asio::error::timed_out);
  return {space.data(), bytes};
}

}  // namespace mife
