// Gateways and historians spell quality in many ways. Uncertain counts as bad.
#pragma once

#include <optional>
#include <string_view>

namespace mife {

// OPC DA's codes from 192 on, which Sparkplug uses too, and the 1 of a flag. 0 is bad.
constexpr bool is_good_quality(double code) {
  return code == 1 || (code >= 192 && code <= 255);
}

// Whether OPC DA, OPC UA or Sparkplug gives this number a meaning.
bool is_quality_code(double code);

// Whether a text says good or bad: by a word such as Good, by a hex code as in "OK (0x0)", or by a number.
// Nothing if it names no quality, as a product's grade does not.
std::optional<bool> parse_quality(std::string_view text);

// For a text that is known to be a quality.
inline bool is_good_quality(std::string_view text) {
  return parse_quality(text).value_or(false);
}

}  // namespace mife
