#include "core/projection/pipeline.h"

#include <algorithm>

namespace mife {

Pipeline::Pipeline(std::size_t tags, const ModelSettings& settings, const Parallel& parallel)
    : window_(settings.window), parallel_(parallel), model_(tags, settings, parallel), open_{.tags = tags} {}

void Pipeline::apply(const Event& event, const Sink& sink) {
  if (const auto* batch = std::get_if<RowBatch>(&event)) {
    take(*batch, sink);
  } else {
    close_window(sink);
  }
}

void Pipeline::take(const RowBatch& batch, const Sink& sink) {
  for (std::size_t first = 0; first < batch.size();) {
    const RowsView rows = batch.view().slice(first, std::min(window_ - open_.size(), batch.size() - first));
    std::span<const std::int64_t> time_ns = batch.time_ns;
    if (!time_ns.empty()) time_ns = time_ns.subspan(first, rows.size());
    first += rows.size();

    if (model() != nullptr) {
      emit(rows, time_ns, sink);
    } else {
      open_.time_ns.insert(open_.time_ns.end(), time_ns.begin(), time_ns.end());
    }
    if (model() != nullptr && rows.size() == window_) {
      model_.learn(rows);
      continue;
    }
    open_.append(rows.values);
    if (open_.size() == window_) close_window(sink);
  }
}

void Pipeline::close_window(const Sink& sink) {
  if (open_.size() == 0) return;
  const bool rows_are_waiting = model() == nullptr;
  model_.learn(open_.view());
  if (rows_are_waiting) emit(open_.view(), open_.time_ns, sink);
  open_.clear();
}

void Pipeline::emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink) {
  VectorBatch batch = model()->project(rows, parallel_);
  batch.first_row = rows_out_;
  batch.model = status().version;
  batch.epoch = status().epoch;
  batch.settled = status().settled;
  batch.time_ns.assign(time_ns.begin(), time_ns.end());
  rows_out_ += rows.size();
  sink(std::move(batch));
}

}  // namespace mife
