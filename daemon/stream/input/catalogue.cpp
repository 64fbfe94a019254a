#include "daemon/stream/input/catalogue.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/rows/tag_pattern.h"
#include "proto/refusal.h"

namespace mife {

Catalogue::Catalogue(StreamDefinition definition, std::vector<std::string> chosen, MemoryBudget& memory)
    : chosen_(std::move(chosen)), memory_(memory) {
  redefine(std::move(definition));
}

void Catalogue::redefine(StreamDefinition definition) {
  definition_ = std::move(definition);
  columns_.clear();
  for (std::uint32_t column = 0; column < definition_.columns.size(); ++column)
    columns_[definition_.columns[column]] = column;
  reserve();
}

void Catalogue::choose(std::vector<std::string> chosen) {
  chosen_ = std::move(chosen);
  std::erase_if(columns_, [](const auto& entry) { return entry.second == no_column; });
}

void Catalogue::reserve() {
  memory_.model_bytes -=
      std::exchange(reserved_bytes_, model_bytes(definition_.tag_count(), definition_.settings));
  memory_.model_bytes += reserved_bytes_;
}

void Catalogue::claim(StreamDefinition::Input input) {
  using Input = StreamDefinition::Input;
  if (definition_.input == Input::undecided || (input == Input::readings && definition_.has_timed_rows))
    definition_.input = input;
  if (definition_.input == input) return;
  throw ProtocolError(Refusal::misfit, input == Input::rows
                                           ? "this stream is made from single Readings, and takes only Rows "
                                             "that have times. Give them times, or use another stream"
                                           : "this stream is made from whole Rows without times, and takes "
                                             "no single Readings. Use another stream");
}

bool Catalogue::is_chosen(const std::string& tag) const {
  if (const auto known = columns_.find(tag); known != columns_.end()) return known->second != no_column;
  return chosen_.empty() || matches_any(chosen_, tag);
}

Catalogue::Match Catalogue::match(std::span<const std::string> names) {
  constexpr std::size_t max_remembered = 200'000;
  Match match{.added = {definition_.columns.size()}};
  for (const std::string& name : names) {
    if (columns_.contains(name)) continue;
    if (is_chosen(name)) {
      match.added.names.push_back(name);
    } else if (columns_.size() < max_remembered) {
      columns_[name] = no_column;
    }
  }
  if (!match.added.names.empty()) {
    const MemoryBudget budget{memory_.total_bytes, memory_.model_bytes - reserved_bytes_};
    match.refusal =
        memory_refusal(definition_.tag_count() + match.added.names.size(), definition_.settings, budget)
            .value_or("");
    if (!match.refusal.empty()) match.added.names.clear();
    for (const std::string& name : match.added.names) {
      columns_[name] = definition_.columns.size();
      definition_.columns.push_back(name);
    }
    reserve();
  }
  for (const std::string& name : names) {
    const auto known = columns_.find(name);
    match.columns.push_back(known != columns_.end() ? known->second : no_column);
  }
  return match;
}

std::vector<std::string> Catalogue::lacking_in(std::span<const std::string> names) const {
  const std::unordered_set<std::string_view> offered(names.begin(), names.end());
  std::vector<std::string> lacking = definition_.tags();
  std::erase_if(lacking, [&](const std::string& tag) { return offered.contains(tag); });
  return lacking;
}

bool Catalogue::has_new(std::span<const std::string> names) const {
  return std::ranges::any_of(
      names, [this](const std::string& name) { return !columns_.contains(name) && is_chosen(name); });
}

}  // namespace mife
