#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mife {

inline constexpr std::uint16_t default_ingest_port = 7401;
inline constexpr std::uint16_t default_publish_port = 7402;
inline constexpr std::uint16_t default_http_port = 7403;

struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;

  // HOST:PORT, with an IPv6 host in brackets.
  static std::optional<Address> parse(std::string_view text);
  std::string text() const;
  bool is_loopback() const;
  bool operator==(const Address&) const = default;
};

}  // namespace mife
