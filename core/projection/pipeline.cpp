#include "core/projection/pipeline.h"

#include <algorithm>

namespace mife {

Pipeline::Pipeline(RowShape shape, const ModelSettings& settings, const Parallel& parallel)
    : shape_(shape),
      settings_(settings),
      parallel_(parallel),
      model_(shape.tags, settings, parallel),
      open_{.tags = shape.columns()},
      unlabelled_{.tags = shape.tags} {
  if (shape.has_label)
    labelled_sample_ = std::make_unique<HistorySample>(shape.columns(), settings.sample_rows());
}

RowsView Pipeline::sample() const {
  if (labelled_sample_) return labelled_sample_->rows();
  return model_.learner() != nullptr ? model_.learner()->sample() : RowsView{.tags = shape_.tags};
}

void Pipeline::apply(const Event& event, const Sink& sink) {
  if (const auto* batch = std::get_if<RowBatch>(&event)) {
    take(*batch, sink);
  } else {
    close_window(sink);
  }
}

void Pipeline::take(const RowBatch& batch, const Sink& sink) {
  for (std::size_t first = 0; first < batch.size();) {
    const RowsView rows =
        batch.view().slice(first, std::min(settings_.window - open_.size(), batch.size() - first));
    std::span<const std::int64_t> time_ns = batch.time_ns;
    if (!time_ns.empty()) time_ns = time_ns.subspan(first, rows.size());
    first += rows.size();

    if (model() != nullptr) {
      emit(rows, time_ns, sink);
    } else {
      open_.time_ns.insert(open_.time_ns.end(), time_ns.begin(), time_ns.end());
    }
    if (model() != nullptr && rows.size() == settings_.window) {
      learn(rows);
      continue;
    }
    open_.append(rows.values);
    if (open_.size() == settings_.window) close_window(sink);
  }
}

void Pipeline::close_window(const Sink& sink) {
  if (open_.size() == 0) return;
  const bool rows_are_waiting = model() == nullptr;
  learn(open_.view());
  if (rows_are_waiting) emit(open_.view(), open_.time_ns, sink);
  open_.clear();
}

void Pipeline::learn(RowsView window) {
  model_.learn(tags_of(window));
  if (labelled_sample_)
    labelled_sample_->take(labelled_sample_->draw(window, settings_.decay(window.size())));
}

RowsView Pipeline::tags_of(RowsView rows) {
  if (!shape_.has_label) return rows;
  unlabelled_.clear();
  for (std::size_t row = 0; row < rows.size(); ++row) unlabelled_.append(rows.row(row).first(shape_.tags));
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
