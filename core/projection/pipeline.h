#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/projection/event.h"
#include "core/projection/live_model.h"

namespace mife {

// Turns a stream's events into its vectors. The daemon and `reduce --as-live` both run this.
//
// A row is projected at once, by the model of the windows closed before it, and learned afterwards.
// Only the first window's rows wait. So the vectors do not depend on how rows are cut into batches.
class Pipeline {
 public:
  using Sink = std::function<void(VectorBatch&&)>;

  explicit Pipeline(const StreamDefinition& definition, const Parallel& parallel = serial);

  void apply(const Event& event, const Sink& sink);

  // Rows were lost: the next row gets at least this number.
  void skip_to(std::uint64_t row, const Sink& sink);

  const StreamDefinition& definition() const { return definition_; }
  const ModelStatus& status() const { return model_->status(); }
  const Model* model() const { return model_->published(); }
  std::uint64_t rows_out() const { return rows_out_; }
  std::uint64_t rows_in() const { return rows_out_ + (model() == nullptr ? open_.size() : 0); }
  std::size_t open_rows() const { return open_.size(); }

  // The history sample, with the label.
  RowsView sample() const;

  void persist(Archive& archive);

 private:
  void define(const StreamDefinition& definition, const ModelStatus& from);
  void take(const RowBatch& batch, const Sink& sink);
  void take(const Flush& flush, const Sink& sink);
  void take(const Retune& retune, const Sink& sink);
  void take(const Restart& restart, const Sink& sink);
  void close_window(const Sink& sink);
  void learn(RowsView window);
  void emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink);
  RowsView tags_of(RowsView rows);

  StreamDefinition definition_;
  const Parallel& parallel_;
  std::unique_ptr<LiveModel> model_;
  std::unique_ptr<HistorySample> labelled_sample_;
  RowBatch open_;
  RowBatch unlabelled_;
  std::uint64_t rows_out_ = 0;
};

}  // namespace mife
