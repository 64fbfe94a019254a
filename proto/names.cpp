#include "proto/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "proto/framing.h"

namespace mife {

bool is_stream_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= max_stream_name_bytes && name[0] != '.' &&
         std::ranges::all_of(name, allowed);
}

void check_stream_name(std::string_view name) {
  if (is_stream_name(name)) return;
  throw ProtocolError(
      fmt::format("a stream's name must be {}. {} is not", stream_name_rule, in_quotes(name)));
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t shown_bytes = 80;
  // Not fmt's {:?}, which in version 9 aborts on text that ends within a character.
  const nlohmann::json shown = text.substr(0, shown_bytes);
  return shown.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
         (text.size() > shown_bytes ? "..." : "");
}

}  // namespace mife
