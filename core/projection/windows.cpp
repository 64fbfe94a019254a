#include "core/projection/windows.h"

#include <algorithm>
#include <utility>

namespace mife {

Windows::Windows(const StreamDefinition& stream, ModelControl& model, Monitor& monitor,
                 const Parallel& parallel, std::uint64_t first_row)
    : tags_(stream.tag_count()),
      asked_(stream.settings),
      settings_(asked_.at_interval(interval_.get())),
      parallel_(parallel),
      model_(model),
      monitor_(monitor),
      open_{.tags = stream.columns.size()},
      rows_out_(first_row) {
  if (stream.label) labelled_sample_.emplace(open_.tags, settings_.sample_rows());
  model_.retune(settings_);
}

void Windows::follow_interval() {
  const ModelSettings before = std::exchange(settings_, asked_.at_interval(interval_.get()));
  if (settings_ == before) return;
  model_.retune(settings_);
  if (labelled_sample_) labelled_sample_->set_capacity(settings_.sample_rows());
}

void Windows::take(const RowBatch& batch, const Sink& sink) {
  for (std::size_t first = 0; first < batch.size();) {
    // The first rows tell how long the first window is.
    const bool is_timing = is_warming_up() && open_.size() < RowInterval::rows;
    const std::size_t end = is_timing ? std::min(RowInterval::rows, settings_.window) : settings_.window;
    const RowsView rows = batch.view().slice(first, std::min(end - open_.size(), batch.size() - first));
    std::span<const std::int64_t> time_ns = batch.time_ns;
    if (!time_ns.empty()) time_ns = time_ns.subspan(first, rows.size());
    first += rows.size();
    interval_.observe(time_ns, batch.has_own_times);
    if (is_timing) {
      interval_.guess();
      follow_interval();
    }

    if (is_warming_up()) {
      open_.time_ns.insert(open_.time_ns.end(), time_ns.begin(), time_ns.end());
    } else {
      emit(rows, time_ns, sink);
    }
    if (!is_warming_up() && rows.size() == settings_.window) {
      learn(rows);
      continue;
    }
    open_.append(rows.values);
    if (open_.size() == settings_.window) close(sink);
  }
}

void Windows::close(const Sink& sink) {
  if (open_.size() == 0) return;
  const bool rows_are_waiting = is_warming_up();
  learn(open_.view());
  if (rows_are_waiting) emit(open_.view(), open_.time_ns, sink);
  open_.clear();
  if (rows_are_waiting) open_.values.shrink_to_fit();  // Batches of whole windows never need it again.
}

void Windows::grow(std::size_t tags) {
  open_.insert_columns(tags_, tags - tags_);
  if (labelled_sample_) labelled_sample_->insert_columns(tags_, tags - tags_);
  tags_ = tags;
}

void Windows::retune(const ModelSettings& settings, const Sink& sink) {
  asked_ = settings;
  follow_interval();
  if (settings.keeps_totalisers) totalisers_ = {};
  if (open_.size() >= settings_.window) close(sink);
}

void Windows::emit_waiting(const Sink& sink) {
  if (open_.size() > 0) emit(open_.view(), std::exchange(open_.time_ns, {}), sink);
}

void Windows::forget() {
  open_.clear();
  recent_ = {};
  totalisers_ = {};
  if (labelled_sample_) *labelled_sample_ = HistorySample(open_.tags, settings_.sample_rows());
}

void Windows::skip_to(std::uint64_t row, const Sink& sink) {
  if (row <= rows_in()) return;
  if (is_warming_up()) close(sink);
  rows_out_ = row;
}

RowBatch Windows::sample() const {
  RowsView rows{.tags = open_.tags};
  const Learner& learner = model_.live().learner();
  if (!learner.is_empty()) rows = learner.sample();
  RowBatch sample{.tags = rows.tags, .values = {rows.values.begin(), rows.values.end()}};
  sample.insert_columns(sample.tags, open_.tags - sample.tags);
  if (labelled_sample_ && !learner.is_empty()) {
    // While the labelled rows are few, rows without a label make up the number.
    const std::span<const double> labelled = labelled_sample_->rows().values;
    sample.values.resize(std::max(sample.values.size(), labelled.size()));
    std::ranges::copy(labelled, sample.values.begin());
  }
  totalisers_.hide_in(sample);
  return sample;
}

void Windows::learn(RowsView window) {
  if (!settings_.keeps_totalisers) totalisers_.observe(window, tags_);
  model_.learn(tags_of(window), totalisers_.tags(), rows_out_);
  const double decay = settings_.decay(window.size());
  if (labelled_sample_ && settings_.is_current) labelled_sample_->take_labelled(window, decay);
  if (labelled_sample_ && !settings_.is_current)
    labelled_sample_->take(labelled_sample_->draw(window, decay));
  interval_.review();
  follow_interval();
}

RowsView Windows::tags_of(RowsView rows) {
  if (rows.tags == tags_ && totalisers_.tags().empty()) return rows;
  scratch_.clear();
  scratch_.tags = tags_;
  for (std::size_t row = 0; row < rows.size(); ++row) scratch_.append(rows.row(row).first(tags_));
  totalisers_.hide_in(scratch_);
  return scratch_.view();
}

Monitor::Plant Windows::plant() const {
  return {model_.live().learner().matrix(), totalisers_.tags(), interval_.measured()};
}

void Windows::emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink) {
  // A batch has scores for all its rows or for none.
  for (std::size_t first = 0, count = 0; first < rows.size(); first += count) {
    count = monitor_.rows_alike(rows.size() - first);
    sink(vectors_of(rows.slice(first, count), time_ns.empty() ? time_ns : time_ns.subspan(first, count)));
  }
}

VectorBatch Windows::vectors_of(RowsView rows, std::span<const std::int64_t> time_ns) {
  const ModelStatus status = model_.live().status();
  VectorBatch batch = model_.live().published()->project(rows, parallel_);
  recent_.take(rows, batch.residual);
  batch.first_row = rows_out_;
  batch.model = status.version;
  batch.epoch = status.epoch;
  batch.settled = status.settled;
  batch.frozen = status.frozen;
  batch.time_ns.assign(time_ns.begin(), time_ns.end());
  Monitor::Verdicts verdicts = monitor_.watch(rows, time_ns, rows_out_, plant());
  batch.score = std::move(verdicts.score);
  batch.in_alarm = std::move(verdicts.in_alarm);
  batch.alarms = std::move(verdicts.alarms);
  batch.blamed = std::move(verdicts.blamed);
  rows_out_ += rows.size();
  return batch;
}

void Windows::store(Fields& field) {
  field(1, totalisers_)(2, open_)(3, rows_out_);
  if (labelled_sample_) field(4, *labelled_sample_);
  field(5, interval_);
  if (field.is_loading()) settings_ = asked_.at_interval(interval_.get());
}

}  // namespace mife
