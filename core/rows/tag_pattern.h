#pragma once

#include <span>
#include <string>

namespace mife {

// `*` stands for any text. All else stands for itself, since real tags are full of brackets and dots.
inline bool is_pattern(const std::string& text) {
  return text.find('*') != std::string::npos;
}

bool matches_any(std::span<const std::string> patterns, const std::string& tag);

// Each `*` of `to` stands for what the same one of `from` has matched, which is as little as will do.
struct Renaming {
  std::string from;
  std::string to;

  bool operator==(const Renaming&) const = default;
};

// By the first rule that matches. With none, the name stays.
std::string renamed(std::span<const Renaming> rules, const std::string& tag);

struct NearestName {
  std::size_t index = 0;
  bool is_variant = false;  // The two differ only in case and marks, or one is the other behind a prefix.
};
NearestName nearest_name(const std::string& tag, std::span<const std::string> names);

}  // namespace mife
