#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/projection/live_model.h"
#include "core/rows/event.h"

namespace mife {

// What a stream's rows hold: the tags to project and then, if there is one, the label.
struct RowShape {
  std::size_t tags = 1;
  bool has_label = false;

  std::size_t columns() const { return tags + (has_label ? 1 : 0); }
};

// Turns a stream's events into its vectors. The daemon and `reduce --as-live` both run this.
//
// A row is projected at once, by the model of the windows closed before it, and learned afterwards.
// Only the first window's rows wait. So the vectors do not depend on how rows are cut into batches.
class Pipeline {
 public:
  using Sink = std::function<void(VectorBatch&&)>;

  Pipeline(RowShape shape, const ModelSettings& settings, const Parallel& parallel = serial);

  void apply(const Event& event, const Sink& sink);

  const ModelStatus& status() const { return model_.status(); }
  const Model* model() const { return model_.published(); }
  std::uint64_t rows_out() const { return rows_out_; }
  std::size_t open_rows() const { return open_.size(); }

  // The history sample, with the label.
  RowsView sample() const;

 private:
  void take(const RowBatch& batch, const Sink& sink);
  void close_window(const Sink& sink);
  void learn(RowsView window);
  void emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink);
  RowsView tags_of(RowsView rows);

  RowShape shape_;
  ModelSettings settings_;
  const Parallel& parallel_;
  LiveModel model_;
  std::unique_ptr<HistorySample> labelled_sample_;
  RowBatch open_;
  RowBatch unlabelled_;
  std::uint64_t rows_out_ = 0;
};

}  // namespace mife
