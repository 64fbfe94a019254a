// The limits that peers meet and no format states. A test holds docs/limits.md to these and the others.
#pragma once

#include <chrono>
#include <cstddef>

namespace mife {

inline constexpr std::size_t max_streams = 1000;
inline constexpr std::size_t max_cluster_streams = 5000;
inline constexpr std::size_t max_sessions = 4096;  // Of each port.

// Room for the most tags with the longest names.
inline constexpr std::size_t max_hello_bytes = std::size_t{3} << 20U;
inline constexpr std::size_t max_subscribe_bytes = std::size_t{16} << 10U;
inline constexpr std::size_t max_mqtt_message_bytes = std::size_t{4} << 20U;

// For a new peer to shake hands, and again to say what it wants.
inline constexpr std::chrono::seconds greeting_patience(10);
// After its first request a gateway may be silent for hours, as steady tags are.
inline constexpr std::chrono::seconds first_request_patience(120);
inline constexpr std::chrono::seconds frame_patience(60);
// For a peer that takes none of what is sent to it. Keep-alive covers only a silent line.
inline constexpr std::chrono::seconds stall_patience(120);
// For a stream to get an owner. Its peer is then closed with no Error, so that it comes again.
inline constexpr std::chrono::seconds owner_patience(20);

}  // namespace mife
