// Gateways and historians spell quality in many ways. Uncertain counts as bad.
#pragma once

#include <string_view>

namespace mife {

// OPC DA's codes from 192 on, which Ignition uses too, and the 1 of a flag. 0 is bad.
constexpr bool is_good_quality(double code) {
  return code == 1 || (code >= 192 && code <= 255);
}

// An OPC UA status with its hex code, as in "OK (0x0)", where 0 is good. Else a number, or a word such as
// Good.
bool is_good_quality(std::string_view text);

}  // namespace mife
