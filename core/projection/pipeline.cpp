#include "core/projection/pipeline.h"

#include <algorithm>

namespace mife {

Pipeline::Pipeline(const StreamDefinition& definition, const Parallel& parallel) : parallel_(parallel) {
  define(definition, {});
}

void Pipeline::define(const StreamDefinition& definition, const ModelStatus& from) {
  definition_ = definition;
  const std::size_t tags = definition_.tags.size();
  model_ = std::make_unique<LiveModel>(tags, definition_.settings, parallel_, from);
  open_ = {.tags = tags + (definition_.label ? 1 : 0)};
  unlabelled_ = {.tags = tags};
  labelled_sample_ = definition_.label
                         ? std::make_unique<HistorySample>(open_.tags, definition_.settings.sample_rows())
                         : nullptr;
}

void Pipeline::persist(Archive& archive) {
  archive(definition_);
  if (archive.is_loading()) define(StreamDefinition(definition_), {});
  archive(*model_, open_, rows_out_);
  if (labelled_sample_) archive(*labelled_sample_);
}

RowsView Pipeline::sample() const {
  if (labelled_sample_) return labelled_sample_->rows();
  return model_->learner() != nullptr ? model_->learner()->sample() : RowsView{.tags = open_.tags};
}

void Pipeline::apply(const Event& event, const Sink& sink) {
  std::visit([this, &sink](const auto& kind) { take(kind, sink); }, event);
}

void Pipeline::skip_to(std::uint64_t row, const Sink& sink) {
  if (row <= rows_in()) return;
  if (model() == nullptr) close_window(sink);
  rows_out_ = row;
}

void Pipeline::take(const RowBatch& batch, const Sink& sink) {
  const std::size_t window = definition_.settings.window;
  for (std::size_t first = 0; first < batch.size();) {
    const RowsView rows = batch.view().slice(first, std::min(window - open_.size(), batch.size() - first));
    std::span<const std::int64_t> time_ns = batch.time_ns;
    if (!time_ns.empty()) time_ns = time_ns.subspan(first, rows.size());
    first += rows.size();

    if (model() != nullptr) {
      emit(rows, time_ns, sink);
    } else {
      open_.time_ns.insert(open_.time_ns.end(), time_ns.begin(), time_ns.end());
    }
    if (model() != nullptr && rows.size() == window) {
      learn(rows);
      continue;
    }
    open_.append(rows.values);
    if (open_.size() == window) close_window(sink);
  }
}

void Pipeline::take(const Flush& /*flush*/, const Sink& sink) {
  close_window(sink);
}

void Pipeline::take(const Retune& retune, const Sink& sink) {
  definition_.settings = retune.settings;
  model_->retune(retune.settings);
  if (labelled_sample_) labelled_sample_->set_capacity(retune.settings.sample_rows());
  if (open_.size() >= retune.settings.window) close_window(sink);
}

void Pipeline::take(const Restart& restart, const Sink& sink) {
  if (model() == nullptr) close_window(sink);
  define(restart.definition, {.version = status().version, .epoch = status().epoch + 1});
}

void Pipeline::close_window(const Sink& sink) {
  if (open_.size() == 0) return;
  const bool rows_are_waiting = model() == nullptr;
  learn(open_.view());
  if (rows_are_waiting) emit(open_.view(), open_.time_ns, sink);
  open_.clear();
}

void Pipeline::learn(RowsView window) {
  model_->learn(tags_of(window));
  if (labelled_sample_)
    labelled_sample_->take(labelled_sample_->draw(window, definition_.settings.decay(window.size())));
}

RowsView Pipeline::tags_of(RowsView rows) {
  if (!definition_.label) return rows;
  unlabelled_.clear();
  for (std::size_t row = 0; row < rows.size(); ++row)
    unlabelled_.append(rows.row(row).first(unlabelled_.tags));
  return unlabelled_.view();
}

void Pipeline::emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink) {
  VectorBatch batch = model()->project(tags_of(rows), parallel_);
  batch.first_row = rows_out_;
  batch.model = status().version;
  batch.epoch = status().epoch;
  batch.settled = status().settled;
  batch.time_ns.assign(time_ns.begin(), time_ns.end());
  rows_out_ += rows.size();
  sink(std::move(batch));
}

}  // namespace mife
