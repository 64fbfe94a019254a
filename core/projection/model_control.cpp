#include "core/projection/model_control.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mife {

void ModelControl::learn(RowsView window, const std::vector<std::size_t>& left_out, std::uint64_t next_row) {
  live_.learn(window, left_out);
  keep_published(next_row);
}

void ModelControl::carry_out(const ModelCommand& command, const StreamDefinition& stream,
                             std::uint64_t next_row) {
  using Kind = ModelCommand::Kind;
  if (command.kind == Kind::freeze && live_.is_warming_up())
    throw ModelRefused("there is no model to freeze until the first window is full");
  if (command.kind == Kind::accept && live_.learner().is_empty())
    throw ModelRefused("nothing is learned until the first window is full");
  if (command.kind == Kind::thaw) return live_.thaw();
  if (command.kind == Kind::use) {
    use(command, stream);
  } else {
    pin_published();
    command.kind == Kind::freeze   ? live_.freeze()
    : command.kind == Kind::accept ? live_.accept()
                                   : live_.reset();
  }
  keep_published(next_row);
}

void ModelControl::use(const ModelCommand& command, const StreamDefinition& stream) {
  Version chosen = command.saved
                       ? Version{.model = std::make_shared<Model>(command.saved->for_stream(stream))}
                       : version(command.version);
  const auto same = std::find_if(versions_.rbegin(), versions_.rend(),
                                 [&](const Version& kept) { return *kept.model == *chosen.model; });
  if (command.saved && same != versions_.rend()) chosen = *same;
  const Components& asked = stream.settings.components;
  if (asked.rule == Components::Rule::fixed && asked.count != chosen.model->width())
    throw ModelRefused("that version has another width than the settings ask for");
  pin_published();
  const bool is_kept = chosen.number != 0;
  live_.use(chosen.model, is_kept ? std::optional(chosen.number) : std::nullopt,
            is_kept && chosen.epoch == live_.status().epoch);
}

void ModelControl::keep_published(std::uint64_t first_row) {
  const ModelStatus status = live_.status();
  const bool is_kept = !versions_.empty() && versions_.back().number == status.version &&
                       versions_.back().epoch == status.epoch;
  if (is_kept || live_.is_warming_up()) return;
  std::erase_if(versions_, [&](const Version& kept) { return kept.number == status.version; });
  versions_.push_back({status.version, status.epoch, first_row, status.frozen, live_.published()});
  drop_oldest(status.frozen);
}

void ModelControl::pin_published() {
  for (Version& kept : versions_) kept.is_pinned = kept.is_pinned || kept.number == live_.status().version;
  drop_oldest(true);
}

void ModelControl::drop_oldest(bool pinned) {
  if (std::cmp_greater(std::ranges::count(versions_, pinned, &Version::is_pinned), kept_of_each_kind))
    versions_.erase(std::ranges::find(versions_, pinned, &Version::is_pinned));
}

const ModelControl::Version& ModelControl::version(std::uint64_t number) const {
  const auto found = std::ranges::find(versions_, number, &Version::number);
  if (found != versions_.end()) return *found;
  throw ModelRefused(
      fmt::format("version {} is not among those that are kept. `mife model list` shows them", number));
}

// Between two fits, versions share their model, which is stored with the first of them.
void ModelControl::store(Fields& field) {
  std::vector<Version> stored = versions_;
  for (std::size_t index = 1; index < stored.size(); ++index) {
    if (*versions_[index].model == *versions_[index - 1].model) stored[index].model = nullptr;
  }
  field(1, live_)(2, stored);
  if (!field.is_loading()) return;
  versions_ = std::move(stored);
  for (std::size_t index = 0; index < versions_.size(); ++index) {
    Fields::require(index > 0 || versions_[index].model);
    if (!versions_[index].model) versions_[index].model = versions_[index - 1].model;
  }
}

}  // namespace mife
