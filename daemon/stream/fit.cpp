#include "daemon/stream/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "config/model_options.h"
#include "core/rows/tag_pattern.h"
#include "proto/names.h"

namespace mife {

StreamDefinition definition_for(const StreamSettings& settings, const std::vector<std::string>& offered) {
  StreamDefinition definition{.label = settings.label,
                              .counters = settings.counters,
                              .settings = settings.model,
                              .assembly = settings.assembly};
  std::unordered_set<std::string> taken;
  const auto take = [&](const std::string& tag) {
    if (taken.insert(tag).second) definition.columns.push_back(tag);
  };
  for (const std::string& tag : settings.tags) {
    if (!is_pattern(tag)) take(tag);
  }
  for (const std::string& tag : offered) {
    if (settings.tags.empty() || taken.contains(tag) || matches_any(settings.tags, tag)) take(tag);
  }
  if (settings.label) take(*settings.label);
  return definition;
}

std::optional<std::string> misfit(const StreamDefinition& stored, std::size_t width,
                                  const StreamDefinition& wanted) {
  const ModelSettings& had = stored.settings;
  const ModelSettings& asked = wanted.settings;
  if (had.method != asked.method)
    return fmt::format("it has method {}, and the settings ask for {}", name_of(had.method),
                       name_of(asked.method));
  if (had.bins != asked.bins)
    return fmt::format("it has {} bins, and the settings ask for {}", had.bins, asked.bins);
  if (width > 0 && asked.components.rule == Components::Rule::fixed && asked.components.count != width) {
    return fmt::format("it has {} components, and the settings ask for {}", width, asked.components.count);
  }
  if (stored.label != wanted.label) return "the settings name another label";
  if (stored.counters != wanted.counters) return "the settings name other counters";
  const std::unordered_set<std::string_view> kept(wanted.columns.begin(), wanted.columns.end());
  for (const std::string& tag : stored.columns) {
    if (!kept.contains(tag))
      return fmt::format("it has the tag {}, which the settings leave out", in_quotes(tag));
  }
  return std::nullopt;
}

}  // namespace mife
