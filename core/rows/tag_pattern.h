#pragma once

#include <span>
#include <string>

namespace mife {

// `*` stands for any text. All else stands for itself, since real tags are full of brackets and dots.
inline bool is_pattern(const std::string& text) {
  return text.find('*') != std::string::npos;
}

bool matches_any(std::span<const std::string> patterns, const std::string& tag);

}  // namespace mife
