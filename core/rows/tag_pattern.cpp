#include "core/rows/tag_pattern.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>
#include <vector>

namespace mife {
namespace {

// What each `*` stands for, if the pattern matches.
std::optional<std::vector<std::string_view>> captures_of(std::string_view pattern, std::string_view text) {
  std::vector<std::string_view> captures;
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text ? std::optional(captures) : std::nullopt;
  if (!text.starts_with(pattern.substr(0, star))) return std::nullopt;
  for (text.remove_prefix(star); star != std::string_view::npos;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    const std::string_view literal = pattern.substr(0, star);
    const std::size_t at = star != std::string_view::npos ? text.find(literal)
                           : text.ends_with(literal)      ? text.size() - literal.size()
                                                          : std::string_view::npos;
    if (at == std::string_view::npos) return std::nullopt;
    captures.push_back(text.substr(0, at));
    text.remove_prefix(at + literal.size());
  }
  return captures;
}

// In lower case, with one space before each word.
std::string words_of(const std::string& name) {
  std::string words = " ";
  for (const unsigned char c : name) {
    const bool is_mark = c < 128 && std::isalnum(c) == 0;
    if (!is_mark || words.back() != ' ') words.push_back(is_mark ? ' ' : static_cast<char>(std::tolower(c)));
  }
  return words;
}

}  // namespace

bool matches_any(std::span<const std::string> patterns, const std::string& tag) {
  return std::ranges::any_of(
      patterns, [&tag](const std::string& pattern) { return captures_of(pattern, tag).has_value(); });
}

std::string renamed(std::span<const Renaming> rules, const std::string& tag) {
  for (const Renaming& rule : rules) {
    const auto captures = captures_of(rule.from, tag);
    if (!captures) continue;
    std::string name;
    std::size_t next = 0;
    for (const char c : rule.to) name += c == '*' ? captures->at(next++) : std::string_view(&c, 1);
    return name.empty() ? tag : name;
  }
  return tag;
}

// Otherwise by the share of their pairs of letters that they have in common.
NearestName nearest_name(const std::string& tag, std::span<const std::string> names) {
  const std::string wanted = words_of(tag);
  NearestName nearest;
  double best = -1;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string other = words_of(names[index]);
    const bool is_variant = other.ends_with(wanted) || wanted.ends_with(other);
    double shared = 0;
    for (std::size_t at = 0; at + 1 < wanted.size(); ++at)
      shared += other.find(&wanted[at], 0, 2) != std::string::npos ? 1 : 0;
    const double likeness =
        (is_variant ? 1 : 0) + (shared / static_cast<double>(wanted.size() + other.size()));
    if (likeness > std::exchange(best, std::max(best, likeness))) nearest = {index, is_variant};
  }
  return nearest;
}

}  // namespace mife
