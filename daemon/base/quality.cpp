#include "daemon/base/quality.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace mife {

bool is_good_quality(std::string_view text) {
  constexpr unsigned severity_shift = 30;
  std::uint32_t code = 0;
  if (const std::size_t hex = text.rfind("0x"); hex != std::string_view::npos) {
    if (std::from_chars(text.begin() + hex + 2, text.end(), code, 16).ec == std::errc())
      return code >> severity_shift == 0;
  }
  if (std::from_chars(text.begin(), text.end(), code).ec == std::errc()) return is_good_quality(code);
  constexpr std::array good_words{"good", "ok", "true", "valid", "StatusGood"};
  return text.empty() || std::ranges::any_of(good_words, [text](const char* word) {
           return absl::StartsWithIgnoreCase({text.data(), text.size()}, word);
         });
}

}  // namespace mife
