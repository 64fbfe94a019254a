// TLS 1.2 and 1.3, by OpenSSL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace mife {

struct TlsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// In PEM. A server with a `ca` asks each client for a certificate. A client without one trusts the system's.
struct TlsFiles {
  std::filesystem::path ca;
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::size_t contents_hash = 0;  // If given, a renewed file counts as a change.

  bool operator==(const TlsFiles&) const = default;
};

// The files, read once for any number of connections.
class TlsContext {
 public:
  enum class Side : std::uint8_t { client, server };

  TlsContext(Side side, const TlsFiles& files);

 private:
  friend class TlsCodec;
  std::shared_ptr<ssl_ctx_st> context_;
};

// One connection, with no I/O: its owner carries the bytes. Every call can throw TlsError.
class TlsCodec {
 public:
  // A client names the host that the server's certificate must be for.
  explicit TlsCodec(const TlsContext& context, const std::string& server_host = {});

  void take_input(std::string_view bytes);
  std::string take_output();

  bool shake_hands();                       // False while it needs more input.
  std::size_t read(std::span<char> space);  // 0 if it needs more input, or has ended.
  void write(std::string_view bytes);
  void end();

  // Whether a server with this context would now let the peer in.
  bool is_accepted_by(const TlsContext& context) const;

  bool has_ended() const { return has_ended_; }  // The peer has said so.

 private:
  void check(int outcome);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> connection_;
  bool has_ended_ = false;
};

}  // namespace mife
