#include "proto/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace mife {

bool is_stream_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= max_stream_name_bytes && name[0] != '.' &&
         std::ranges::all_of(name, allowed);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t shown_bytes = 80;
  return fmt::format("{:?}{}", text.substr(0, shown_bytes), text.size() > shown_bytes ? "..." : "");
}

}  // namespace mife
