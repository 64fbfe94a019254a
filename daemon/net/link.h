#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/net/asio.h"
#include "proto/tls.h"

namespace mife {

// A connection's bytes, in the clear or through TLS. One coroutine may read while another writes.
class Link {
 public:
  explicit Link(tcp::socket socket) : socket_(std::move(socket)) {}

  void set_options();  // Once it is connected.

  // Returns false if the peer hangs up first, or as a server if it speaks no TLS. Throws TlsError.
  awaitable<bool> shake_hands(TlsContext context, std::string server_host = {});

  // It may give no bytes and no error.
  awaitable<std::pair<error_code, std::size_t>> read_some(std::span<char> space);
  void cancel_read() { cancel_read_.emit(asio::cancellation_type::total); }

  awaitable<bool> write(std::vector<std::string_view> pieces);
  awaitable<bool> write(std::string bytes);

  // Tells the peer that nothing more will come.
  awaitable<void> end_writing();
  void close();

  bool is_secure() const { return tls_.has_value(); }
  bool is_accepted_by(const TlsContext& context) const { return tls_ && tls_->is_accepted_by(context); }
  bool is_spoken_to_in_the_clear() const { return is_spoken_to_in_the_clear_; }
  tcp::socket& socket() { return socket_; }

 private:
  awaitable<std::pair<error_code, std::size_t>> read_raw(std::span<char> space);
  awaitable<bool> flush_tls();

  tcp::socket socket_;
  asio::cancellation_signal cancel_read_;
  std::optional<TlsCodec> tls_;
  std::string cipher_;  // Grows while reads fill it.
  bool is_spoken_to_in_the_clear_ = false;
};

}  // namespace mife
