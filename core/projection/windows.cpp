#include "core/projection/windows.h"
#include "core/projection/saved_model.h"

#include <algorithm>
#include <utility>

namespace mife {

Windows::Windows(std::size_t tags, bool has_label, const ModelSettings& settings, const Parallel& parallel,
                 const ModelStatus& from, std::uint64_t first_row)
    : tags_(tags),
      settings_(settings),
      parallel_(parallel),
      model_(tags, settings, parallel, from),
      open_{.tags = tags + (has_label ? 1 : 0)},
      rows_out_(first_row) {
  if (has_label) labelled_sample_ = std::make_unique<HistorySample>(open_.tags, settings.sample_rows());
}

void Windows::take(const RowBatch& batch, const Sink& sink) {
  for (std::size_t first = 0; first < batch.size();) {
    const RowsView rows =
        batch.view().slice(first, std::min(settings_.window - open_.size(), batch.size() - first));
    std::span<const std::int64_t> time_ns = batch.time_ns;
    if (!time_ns.empty()) time_ns = time_ns.subspan(first, rows.size());
    first += rows.size();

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
}

void Windows::grow(std::size_t tags) {
  open_.insert_columns(tags_, tags - tags_);
  if (labelled_sample_) labelled_sample_->insert_columns(tags_, tags - tags_);
  tags_ = tags;
}

void Windows::retune(const ModelSettings& settings, const Sink& sink) {
  settings_ = settings;
  model_.retune(settings);
  if (labelled_sample_) labelled_sample_->set_capacity(settings.sample_rows());
  if (settings.keeps_totalisers) totalisers_ = {};
  if (open_.size() >= settings.window) close(sink);
}

void Windows::freeze() {
  if (is_warming_up()) throw ModelRefused("there is no model to freeze until the first window is full");
  model_.freeze();
  versions_.pin(model_.status().version);
}

void Windows::thaw() {
  model_.thaw();
}

void Windows::use(std::uint64_t version, const Sink& sink) {
  const ModelVersions::Version known = versions_.get(version);
  if (settings_.components.rule == Components::Rule::fixed &&
      settings_.components.count != known.model->width())
    throw ModelRefused("that version has another width than the settings ask for");
  switch_to(known.model, &known, sink);
}

void Windows::use(Model model, const Sink& sink) {
  if (const ModelVersions::Version* known = versions_.find(model)) return use(known->number, sink);
  switch_to(std::make_shared<const Model>(std::move(model)), nullptr, sink);
}

void Windows::switch_to(std::shared_ptr<const Model> model, const ModelVersions::Version* known,
                        const Sink& sink) {
  const bool rows_are_waiting = is_warming_up() && open_.size() > 0;
  versions_.pin(model_.status().version);
  model_.use(std::move(model), known != nullptr ? std::optional(known->number) : std::nullopt,
             known != nullptr && known->epoch == model_.status().epoch);
  note_version();
  if (rows_are_waiting) emit(open_.view(), std::exchange(open_.time_ns, {}), sink);
}

void Windows::accept() {
  if (model_.learner() == nullptr) throw ModelRefused("nothing is learned until the first window is full");
  versions_.pin(model_.status().version);
  model_.accept();
  note_version();
}

void Windows::reset(const Sink& sink) {
  if (is_warming_up()) close(sink);  // Every row that was taken gets its vector.
  if (is_warming_up()) return;
  versions_.pin(model_.status().version);
  model_.reset();
  open_.clear();
  recent_ = {};
  totalisers_ = {};
  if (labelled_sample_) *labelled_sample_ = HistorySample(open_.tags, settings_.sample_rows());
}

void Windows::note_version() {
  versions_.note(model_.published(), model_.status(), rows_out_);
}

void Windows::skip_to(std::uint64_t row, const Sink& sink) {
  if (row <= rows_in()) return;
  if (is_warming_up()) close(sink);
  rows_out_ = row;
}

RowBatch Windows::sample() const {
  RowsView rows{.tags = open_.tags};
  if (model_.learner() != nullptr)
    rows = labelled_sample_ ? labelled_sample_->rows() : model_.learner()->sample();
  RowBatch sample{.tags = rows.tags, .values = {rows.values.begin(), rows.values.end()}};
  sample.insert_columns(sample.tags, open_.tags - sample.tags);
  totalisers_.hide_in(sample);
  return sample;
}

void Windows::learn(RowsView window) {
  if (!settings_.keeps_totalisers) totalisers_.observe(window, tags_);
  model_.learn(tags_of(window), totalisers_.tags());
  note_version();
  if (labelled_sample_)
    labelled_sample_->take(labelled_sample_->draw(window, settings_.decay(window.size())));
}

RowsView Windows::tags_of(RowsView rows) {
  if (rows.tags == tags_ && totalisers_.tags().empty()) return rows;
  scratch_.clear();
  scratch_.tags = tags_;
  for (std::size_t row = 0; row < rows.size(); ++row) scratch_.append(rows.row(row).first(tags_));
  totalisers_.hide_in(scratch_);
  return scratch_.view();
}

void Windows::emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink) {
  VectorBatch batch = model_.published()->project(rows, parallel_);
  recent_.take(rows);
  batch.first_row = rows_out_;
  batch.model = model_.status().version;
  batch.epoch = model_.status().epoch;
  batch.settled = model_.status().settled;
  batch.frozen = model_.status().frozen;
  batch.time_ns.assign(time_ns.begin(), time_ns.end());
  rows_out_ += rows.size();
  sink(std::move(batch));
}

void Windows::persist(Archive& archive) {
  archive(model_, versions_, totalisers_, open_, rows_out_);
  if (labelled_sample_) archive(*labelled_sample_);
}

}  // namespace mife
