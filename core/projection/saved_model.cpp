#include "core/projection/saved_model.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "core/projection/stream_definition.h"
#include "core/rows/tag_pattern.h"

namespace mife {

SavedModel SavedModel::of(const Model& model, const StreamDefinition& stream, const MonitorModel* monitor) {
  SavedModel saved{stream.settings.method, stream.tags(), {}, model};
  saved.tags.resize(model.tags());
  for (const std::string& tag : saved.tags) {
    if (matches_any(stream.counters, tag)) saved.counters.push_back(tag);
  }
  if (monitor == nullptr) return saved;
  // An older version of the model may lack the newest tags.
  std::vector<std::optional<std::size_t>> places(monitor->tags());
  for (std::size_t tag = 0; tag < std::min(places.size(), model.tags()); ++tag) places[tag] = tag;
  saved.monitor = monitor->moved_to(places);
  return saved;
}

std::vector<std::optional<std::size_t>> SavedModel::places_in(const StreamDefinition& stream) const {
  std::unordered_map<std::string, std::size_t> by_name;
  for (const std::string& name : stream.tags()) by_name.emplace(name, by_name.size());
  std::vector<std::optional<std::size_t>> places(tags.size());
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    if (const auto found = by_name.find(tags[tag]); found != by_name.end()) places[tag] = found->second;
  }
  return places;
}

std::vector<std::string> SavedModel::needed_tags() const {
  std::vector<std::string> needed;
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    if (!model.leaves_out(tag)) needed.push_back(tags[tag]);
  }
  return needed;
}

Model SavedModel::for_stream(const StreamDefinition& stream) const {
  if (method != stream.settings.method) {
    throw ModelRefused(fmt::format("the model has method {}, and the stream {}", name_of(method),
                                   name_of(stream.settings.method)));
  }
  if (const Components& asked = stream.settings.components;
      asked.rule == Components::Rule::fixed && asked.count != model.width()) {
    throw ModelRefused(
        fmt::format("the model has {} components, and the settings ask for {}", model.width(), asked.count));
  }
  if (model.width() > std::max(tags.size(), stream.settings.components.count))
    throw ModelRefused(
        fmt::format("the model has {} components, and only {} tags", model.width(), tags.size()));
  const auto places = places_in(stream);
  const std::unordered_set<std::string_view> rates(counters.begin(), counters.end());
  // A partner that is not there is one that is left out, and adds nothing.
  const auto on_columns = [&](const TagFill& fill) {
    if (fill.weights.empty()) return TagFill();
    TagFill moved{{}, {fill.weights[0]}};
    for (std::size_t partner = 0; partner < fill.partners.size(); ++partner) {
      const auto place = places[fill.partners[partner]];
      if (!place) continue;
      moved.partners.push_back(*place);
      const auto weights = std::span(fill.weights).subspan(1 + (partner * TagFill::terms), TagFill::terms);
      moved.weights.insert(moved.weights.end(), weights.begin(), weights.end());
    }
    return moved;
  };
  std::vector<ModelTag> parts;
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    const auto place = places[tag];
    if (place) {
      parts.resize(std::max(parts.size(), *place + 1), ModelTag::unknown(model.width()));
      parts[*place] = model.part(tag);
      parts[*place].fill = on_columns(parts[*place].fill);
    }
    if (model.leaves_out(tag)) continue;
    if (!place)
      throw ModelRefused(fmt::format("the model needs the tag \"{}\", which is not there", tags[tag]));
    if (rates.contains(tags[tag]) != matches_any(stream.counters, tags[tag]))
      throw ModelRefused(
          fmt::format("only one of the model and the stream takes \"{}\" as a counter", tags[tag]));
  }
  return Model(parts);
}

}  // namespace mife
