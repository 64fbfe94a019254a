#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mife {

inline constexpr std::size_t max_stream_name_bytes = 128;
inline constexpr std::size_t max_name_bytes = 256;  // Of a tag or a source.

inline constexpr std::string_view stream_name_rule =
    "1 to 128 letters, digits, '_', '-' or '.', and not start with '.'";

bool is_stream_name(std::string_view name);
void check_stream_name(std::string_view name);  // Throws ProtocolError.

// A peer's text, fit for a message or a log line: quoted, escaped and cut short.
std::string in_quotes(std::string_view text);

}  // namespace mife
