#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/projection/live_model.h"
#include "core/rows/event.h"

namespace mife {

// Turns a stream's events into its vectors. The daemon and `reduce --as-live` both run this.
//
// A row is projected at once, by the model of the windows closed before it, and learned afterwards.
// Only the first window's rows wait. So the vectors do not depend on how rows are cut into batches.
class Pipeline {
 public:
  using Sink = std::function<void(VectorBatch&&)>;

  Pipeline(std::size_t tags, const ModelSettings& settings, const Parallel& parallel = serial);

  void apply(const Event& event, const Sink& sink);

  const ModelStatus& status() const { return model_.status(); }
  const Model* model() const { return model_.published(); }
  std::uint64_t rows_out() const { return rows_out_; }
  std::size_t open_rows() const { return open_.size(); }

 private:
  void take(const RowBatch& batch, const Sink& sink);
  void close_window(const Sink& sink);
  void emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink);

  std::size_t window_;
  const Parallel& parallel_;
  LiveModel model_;
  RowBatch open_;
  std::uint64_t rows_out_ = 0;
};

}  // namespace mife
