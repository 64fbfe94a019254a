#include "daemon/base/quality.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace mife {
namespace {

bool begins_with_word(std::string_view text, std::initializer_list<absl::string_view> words) {
  return std::ranges::any_of(words, [text](absl::string_view word) {
    // OPC UA joins words, as in GoodClamped. A small letter makes another word, as in Badge.
    return absl::StartsWithIgnoreCase({text.data(), text.size()}, word) &&
           (text.size() == word.size() || !absl::ascii_islower(text[word.size()]));
  });
}

// OPC UA's codes have 32 bits, with the severity in the top two. OPC DA's have 16, with the quality in the
// low byte.
std::optional<bool> hex_quality(std::string_view text) {
  constexpr unsigned severity_shift = 30;
  constexpr std::ptrdiff_t ua_digits = 8;
  const std::size_t mark = std::min(text.rfind("0x"), text.rfind("0X"));
  if (mark == std::string_view::npos) return std::nullopt;
  std::uint32_t code = 0;
  const char* digits = text.begin() + mark + 2;
  const auto [end, error] = std::from_chars(digits, text.end(), code, 16);
  if (error != std::errc()) return std::nullopt;
  const bool is_ua = code == 0 || code > UINT16_MAX || (code > UINT8_MAX && end - digits == ua_digits);
  if (is_ua) return code >> severity_shift == 0;
  return is_good_quality(code & UINT8_MAX) || begins_with_word(text, {"good", "ok", "StatusGood"});
}

bool names_a_failure(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower({text.data(), text.size()});
  constexpr std::array parts{"fail",           "error",      "timeout",     "not connected",
                             "out of service", "last known", "last usable", "no data"};
  return std::ranges::any_of(parts, [&](const char* part) { return absl::StrContains(lower, part); });
}

}  // namespace

bool is_quality_code(double code) {
  constexpr std::array not_good{0, 4, 8, 12, 16, 20, 24, 28, 32, 64, 68, 80, 84, 88, 500};
  constexpr double first_uncertain_in_ua = 0x4000'0000;
  return is_good_quality(code) || std::ranges::count(not_good, code) > 0 || code >= first_uncertain_in_ua;
}

std::optional<bool> parse_quality(std::string_view text) {
  // The word comes first, since 0x0 is good in OPC UA and bad in OPC DA.
  if (begins_with_word(text, {"bad", "uncertain", "StatusBad", "StatusUncertain", "false", "invalid", "stale",
                              "questionable", "unknown", "nok", "not ok"}))
    return false;
  if (const auto by_code = hex_quality(text)) return by_code;
  std::int64_t code = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), code);
      error == std::errc() && (end == text.end() || !absl::ascii_isalpha(*end)))
    return is_good_quality(static_cast<double>(code));
  if (text.empty() || begins_with_word(text, {"good", "ok", "okay", "true", "valid", "StatusGood"}))
    return true;
  return names_a_failure(text) ? std::optional(false) : std::nullopt;
}

}  // namespace mife
