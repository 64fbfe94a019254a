#include "core/projection/pipeline.h"

#include <algorithm>

namespace mife {

Pipeline::Pipeline(StreamDefinition definition, const Parallel& parallel)
    : definition_(std::move(definition)), parallel_(parallel), monitor_(std::make_unique<Monitor>(parallel)) {
  start({}, 0);
}

void Pipeline::start(const ModelStatus& from, std::uint64_t first_row) {
  assembler_ = RowAssembler(definition_.columns.size(), definition_.assembly);
  assembler_.set_label(definition_.label_column());
  rates_ = {};
  rates_.find(definition_.counters, definition_.columns);
  control_ = std::make_unique<ModelControl>(
      LiveModel(definition_.tag_count(), definition_.settings, parallel_, from));
  monitor_->forget();
  monitor_->configure(definition_.settings.alarms, definition_.tags());
  windows_ = std::make_unique<Windows>(definition_, *control_, *monitor_, parallel_, first_row);
  if (definition_.model) take(ModelCommand{ModelCommand::Kind::use, 0, definition_.model}, {});
}

void Pipeline::store(Fields& field) {
  field(1, definition_);
  if (field.is_loading()) start({}, 0);
  field(2, assembler_)(3, rates_)(4, *control_)(5, *windows_)(6, *monitor_);
}

std::vector<std::string> Pipeline::totalisers() const {
  std::vector<std::string> names;
  if (windows_->totalisers().tags().empty()) return names;
  const std::vector<std::string> tags = definition_.tags();
  for (const std::size_t tag : windows_->totalisers().tags()) names.push_back(tags[tag]);
  return names;
}

RecentFit Pipeline::recent_fit() const {
  if (model() == nullptr) return {};
  RecentFit fit = RecentFit::of(*model(), windows_->recent(), definition_.tags());
  fit.movement = control_->live().movement();
  return fit;
}

void Pipeline::close_rows_up_to(std::uint64_t row, const Sink& sink) {
  while (windows_->rows_in() < row && assembler_.close_one_row(assembled(sink))) {
  }
}

void Pipeline::apply(const Event& event, const Sink& sink) {
  std::visit([this, &sink](const auto& kind) { take(kind, sink); }, event);
}

void Pipeline::take(const RowBatch& batch, const Sink& sink) {
  definition_.take(batch);
  monitor_->vouch(batch.is_normal);
  if (definition_.has_timed_rows) assembler_.follow_row_at(batch.time_ns.back());
  // Wider rows mean that the event with their tags' names was lost to damage.
  if (batch.tags > definition_.columns.size()) take(NewTags{batch.tags}, sink);
  take_rows(batch, sink);
}

void Pipeline::take(const Readings& readings, const Sink& sink) {
  definition_.input = StreamDefinition::Input::readings;
  monitor_->vouch(readings.is_normal);
  assembler_.take(readings, assembled(sink));
}

void Pipeline::take(const Flush& flush, const Sink& sink) {
  assembler_.take(flush, assembled(sink));
  windows_->close(sink);
  if (!flush.settles) return;
  control_->settle(flush.may_begin_epoch, windows_->rows_out());
  monitor_->settle(windows_->plant());
}

void Pipeline::take(const Retune& retune, const Sink& sink) {
  assembler_.retune(retune.assembly);
  const bool was_watching = std::exchange(definition_.settings, retune.settings).alarms.is_on;
  monitor_->configure(retune.settings.alarms, definition_.tags());
  definition_.assembly = retune.assembly;
  windows_->retune(retune.settings, sink);
  const auto before = std::exchange(definition_.model, retune.model);
  if (retune.model && !is_same(before, retune.model))
    take(ModelCommand{ModelCommand::Kind::use, 0, retune.model}, sink);
  else if (retune.model && !was_watching)
    use_monitor_of(*retune.model);
}

void Pipeline::take(const ModelCommand& command, const Sink& sink) {
  const bool is_reset = command.kind == ModelCommand::Kind::reset;
  if (is_reset && windows_->is_warming_up())
    windows_->close(sink);  // Every row that was taken gets its vector.
  const bool rows_are_waiting = windows_->is_warming_up();
  refusal_.clear();
  try {
    control_->carry_out(command, definition_, windows_->rows_out());
    if (is_reset) {
      windows_->forget();
      monitor_->forget();
    }
    if (command.saved) use_monitor_of(*command.saved);
    if (rows_are_waiting && !windows_->is_warming_up()) windows_->emit_waiting(sink);
  } catch (const ModelRefused& refused) {
    refusal_ = refused.what();
  }
}

void Pipeline::use_monitor_of(const SavedModel& saved) {
  if (saved.monitor) monitor_->use(saved.monitor->moved_to(saved.places_in(definition_)));
}

void Pipeline::take(const MarkNormal& mark, const Sink& /*sink*/) {
  refusal_ = monitor_->mark_normal(mark.alarm, windows_->plant());
}

void Pipeline::take(const Restart& restart, const Sink& sink) {
  // The assembler's values and open rows stay if their columns do.
  const bool keeps_rows = restart.definition.columns == definition_.columns;
  if (!keeps_rows) assembler_.take(Flush{}, assembled(sink));
  assembler_.retune(restart.definition.assembly);
  if (windows_->is_warming_up()) windows_->close(sink);
  RowAssembler assembler = std::move(assembler_);
  definition_ = restart.definition;
  start({.versions = status().versions, .epoch = status().epoch + 1}, windows_->rows_out());
  if (keeps_rows) assembler_ = std::move(assembler);
  assembler_.set_label(definition_.label_column());
}

void Pipeline::take(const NewTags& added, const Sink& /*sink*/) {
  std::vector<std::string>& columns = definition_.columns;
  const std::size_t had = columns.size();
  while (columns.size() < std::min(added.first_column, max_tags))
    columns.push_back("unnamed " + std::to_string(columns.size() + 1));
  columns.insert(columns.end(), added.names.begin(), added.names.end());
  monitor_->add_tags(std::span(columns).subspan(had));
  assembler_.grow(columns.size());
  assembler_.set_label(definition_.label_column());
  rates_.find(definition_.counters, columns);
  windows_->grow(definition_.tag_count());
}

void Pipeline::take_rows(const RowBatch& batch, const Sink& sink) {
  const std::vector<std::string>& columns = definition_.columns;
  if (definition_.tag_count() == 0) return;
  const std::size_t label = definition_.label
                                ? std::ranges::find(columns, *definition_.label) - columns.begin()
                                : columns.size() - 1;
  if (batch.tags == columns.size() && rates_.empty() && label + 1 == columns.size())
    return windows_->take(batch, sink);
  RowBatch rows = batch;
  rows.insert_columns(rows.tags, columns.size() - rows.tags);
  rates_.apply(rows);
  for (std::size_t first = 0; first < rows.values.size(); first += rows.tags) {
    const auto from_label = std::span(rows.values).subspan(first + label, rows.tags - label);
    std::ranges::rotate(from_label, from_label.begin() + 1);
  }
  windows_->take(rows, sink);
}

RowAssembler::Sink Pipeline::assembled(const Sink& sink) {
  return {[this, &sink](RowBatch&& rows) { take_rows(rows, sink); },
          [this](const SourceStatus& source, const OpenRows::Reading& reading, Lateness reason) {
            late_.push_back(
                {source.name, definition_.columns[reading.column], reading.time_ns, reading.value, reason});
          }};
}

}  // namespace mife
