#include "daemon/stream/misfit.h"

#include <fmt/core.h>

#include <unordered_set>

#include "core/projection/footprint.h"
#include "proto/names.h"

namespace mife {

std::optional<std::string> misfit(const StreamDefinition& stored, std::size_t width,
                                  const StreamDefinition& wanted) {
  const ModelSettings& had = stored.settings;
  const ModelSettings& asked = wanted.settings;
  if (had.method != asked.method)
    return fmt::format("it has method {}, and the settings ask for {}", name_of(had.method),
                       name_of(asked.method));
  if (had.bins != asked.bins)
    return fmt::format("it has {} bins, and the settings ask for {}", had.bins, asked.bins);
  const bool has_new_model = wanted.model && !is_same(stored.model, wanted.model);
  if (width > 0 && !has_new_model && asked.components.rule == Components::Rule::fixed &&
      asked.components.count != width) {
    return fmt::format("it has {} components, and the settings ask for {}", width, asked.components.count);
  }
  if (stored.input == StreamDefinition::Input::rows && asked.components != had.components) {
    if (auto refusal = width_refusal(wanted.tag_count(), asked)) return refusal;
  }
  if (stored.label != wanted.label) return "the settings name another label";
  if (stored.counters != wanted.counters) return "the settings name other counters";
  const std::unordered_set<std::string_view> kept(wanted.columns.begin(), wanted.columns.end());
  for (const std::string& tag : stored.columns) {
    if (!kept.contains(tag))
      return fmt::format("it has the tag {}, which the settings leave out", in_quotes(tag));
  }
  try {
    StreamDefinition retuned = stored;
    retuned.settings = asked;
    if (has_new_model) wanted.model->for_stream(retuned);
  } catch (const ModelRefused& refused) {
    return refused.what();
  }
  return std::nullopt;
}

}  // namespace mife
