#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mife {

// Why a peer is refused, for counting.
enum class Refusal : std::uint8_t {
  malformed,
  oversized,
  timed_out,
  misfit,
  limit,
  position,
  replaced,
  unavailable,
  not_found,
  forbidden,
  unauthenticated,
  tls
};
inline constexpr std::array<std::string_view, 12> refusal_names{
    "malformed", "oversized",   "timed_out", "misfit",    "limit",           "position",
    "replaced",  "unavailable", "not_found", "forbidden", "unauthenticated", "tls"};

// The peer broke the protocol, or asked for what cannot be done. The text is meant for that peer.
struct ProtocolError : std::runtime_error {
  explicit ProtocolError(const std::string& text) : std::runtime_error(text) {}
  ProtocolError(Refusal why, const std::string& text) : std::runtime_error(text), reason(why) {}

  Refusal reason = Refusal::malformed;
};

}  // namespace mife
