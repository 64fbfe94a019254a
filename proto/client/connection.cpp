#include "proto/client/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "proto/framing.h"
#include "proto/tcp_options.h"

namespace mife {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

struct Connection::State {
  std::string peer;
  asio::io_context context;
  tcp::socket socket{context};
  FrameReader reader;

  // 0 if nothing came in time.
  std::size_t read(std::span<char> space, std::chrono::milliseconds patience) {
    pollfd readable{.fd = socket.native_handle(), .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(patience.count())) == 0) return 0;
    error_code error;
    const std::size_t bytes = socket.read_some(asio::buffer(space.data(), space.size()), error);
    check(error);
    return bytes;
  }

  void check(const error_code& error) const {
    if (error == asio::error::eof)
      throw ConnectionLost(fmt::format("the daemon at {} closed the connection", peer));
    if (error) throw ConnectionLost(fmt::format("lost the daemon at {}: {}", peer, error.message()));
  }
};

Connection::Connection(const Address& address) : state_(std::make_unique<State>()) {
  constexpr std::chrono::seconds patience(10);
  state_->peer = address.text();
  error_code error;
  const auto endpoints =
      tcp::resolver(state_->context).resolve(address.host, std::to_string(address.port), error);
  if (!error) {
    error = asio::error::timed_out;
    asio::async_connect(state_->socket, endpoints,
                        [&error](error_code outcome, const tcp::endpoint&) { error = outcome; });
    state_->context.run_for(patience);
  }
  if (error) {
    throw ConnectionLost(fmt::format("cannot connect to {}: {}. Is `mife serve` running there?", state_->peer,
                                     error.message()));
  }
  set_tcp_options(state_->socket.native_handle());
}

Connection::~Connection() = default;

void Connection::send(std::string_view frame) {
  error_code error;
  asio::write(state_->socket, asio::buffer(frame), error);
  state_->check(error);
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
