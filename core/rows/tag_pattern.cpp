#include "core/rows/tag_pattern.h"

#include <fnmatch.h>

#include <algorithm>

namespace mife {

bool matches_any(std::span<const std::string> patterns, const std::string& tag) {
  return std::ranges::any_of(patterns, [&tag](const std::string& pattern) {
    if (!is_pattern(pattern)) return pattern == tag;
    std::string escaped;
    for (const char c : pattern) escaped.append(c == '[' || c == '?' || c == '\\' ? "\\" : "").push_back(c);
    return fnmatch(escaped.c_str(), tag.c_str(), 0) == 0;
  });
}

}  // namespace mife
