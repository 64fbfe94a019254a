#include "daemon/inputs/mqtt/topic_filters.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <mosquitto.h>

#include <algorithm>

namespace mife {
namespace {

// In spBv1.0/GROUP/KIND/NODE/DEVICE.
constexpr std::size_t group_level = 1;
constexpr std::size_t kind_level = 2;
constexpr std::size_t node_level = 3;

std::size_t sharing_prefix_size(std::string_view filter) {
  if (filter.starts_with("$share/")) return filter.find('/', filter.find('/') + 1) + 1;
  return filter.starts_with("$queue/") ? filter.find('/') + 1 : 0;
}

std::vector<std::string> levels_of(std::string_view topic) {
  return absl::StrSplit(absl::string_view(topic.data(), topic.size()), '/');
}

}  // namespace

bool matches_filters(std::span<const std::string> filters, const std::string& topic) {
  return std::ranges::any_of(filters, [&](const std::string& filter) {
    bool matches = false;
    mosquitto_topic_matches_sub(&filter[sharing_prefix_size(filter)], topic.c_str(), &matches);
    return matches;
  });
}

std::vector<std::string> whole_node_filters(std::span<const std::string> filters) {
  std::vector<std::string> widened;
  for (const std::string& filter : filters) {
    const std::size_t prefix = sharing_prefix_size(filter);
    std::vector<std::string> levels = levels_of(std::string_view(filter).substr(prefix));
    if (levels.size() > node_level) {
      levels[kind_level] = "+";
      levels.resize(node_level + 1);
      if (levels.back() != "#") levels.emplace_back("#");
    }
    widened.push_back(filter.substr(0, prefix) + absl::StrJoin(levels, "/"));
  }
  // A broker may send a message once for each filter that takes it, which would look like a gap.
  for (std::size_t i = widened.size(); i-- > 0;) {
    std::vector<std::string> levels = levels_of(widened[i].substr(sharing_prefix_size(widened[i])));
    if (levels.back() == "#") levels.resize(std::max(levels.size(), node_level + 2), "#");
    // No filter names this level, so only a wildcard takes it.
    for (std::size_t level = group_level; level < levels.size(); ++level) {
      if (levels[level] == "+" || levels[level] == "#") levels[level] = "\x7f";
    }
    std::vector<std::string> others = widened;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (matches_filters(others, absl::StrJoin(levels, "/"))) widened = std::move(others);
  }
  return widened;
}

bool chooses_sparkplug_source(std::span<const std::string> filters, std::string_view topic) {
  if (matches_filters(filters, std::string(topic))) return true;
  std::vector<std::string> levels = levels_of(topic);
  if (levels.size() <= node_level) return false;
  const std::string node_or_device = levels[kind_level].substr(0, 1);
  return std::ranges::any_of(std::initializer_list<const char*>{"BIRTH", "DATA", "DEATH"},
                             [&](const char* kind) {
                               levels[kind_level] = node_or_device + kind;
                               return matches_filters(filters, absl::StrJoin(levels, "/"));
                             });
}

}  // namespace mife
