#include "daemon/stream/stream_definition.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/model_options.h"
#include "proto/names.h"

namespace mife {

StreamDefinition definition_for(const StreamSettings& settings, const std::vector<std::string>& offered) {
  StreamDefinition definition{settings.tags.empty() ? offered : settings.tags, settings.label,
                              settings.model};
  if (settings.label) std::erase(definition.tags, *settings.label);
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
  for (const std::string& tag : stored.tags) {
    if (std::ranges::find(wanted.tags, tag) == wanted.tags.end())
      return fmt::format("it has the tag {}, which the settings leave out", in_quotes(tag));
  }
  if (stored.tags.size() != wanted.tags.size()) return "the settings list tags that it lacks";
  return std::nullopt;
}

}  // namespace mife
