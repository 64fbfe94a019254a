#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "core/monitor/monitor.h"
#include "core/projection/model_control.h"
#include "core/rows/counters.h"
#include "core/rows/recent_rows.h"
#include "core/rows/row_interval.h"

namespace mife {

// Cuts rows into windows. A row is projected at once, by the model of the windows closed before it, and
// learned afterwards. Only the first window's rows wait. So the vectors do not depend on how rows are
// batched.
class Windows {
 public:
  using Sink = std::function<void(VectorBatch&&)>;

  // A row holds the tags and then, if there is one, the label.
  Windows(const StreamDefinition& stream, ModelControl& model, Monitor& monitor, const Parallel& parallel,
          std::uint64_t first_row);

  void take(const RowBatch& batch, const Sink& sink);
  void close(const Sink& sink);
  void grow(std::size_t tags);
  void retune(const ModelSettings& settings, const Sink& sink);

  // For when a model is given during the first window, and when the model is reset.
  void emit_waiting(const Sink& sink);
  void forget();

  // Rows were lost: the next row gets at least this number.
  void skip_to(std::uint64_t row, const Sink& sink);

  const RecentRows& recent() const { return recent_; }
  const Totalisers& totalisers() const { return totalisers_; }
  std::uint64_t rows_out() const { return rows_out_; }
  std::uint64_t rows_in() const { return rows_out_ + (is_warming_up() ? open_.size() : 0); }
  std::size_t open_rows() const { return open_.size(); }
  bool is_warming_up() const { return model_.live().is_warming_up(); }

  Monitor::Plant plant() const;

  // The history sample, as wide as a row.
  RowBatch sample() const;

  void store(Fields& field);

 private:
  void follow_interval();
  void learn(RowsView window);
  void emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink);
  VectorBatch vectors_of(RowsView rows, std::span<const std::int64_t> time_ns);
  RowsView tags_of(RowsView rows);

  std::size_t tags_;
  ModelSettings asked_;
  RowInterval interval_;
  ModelSettings settings_;  // In rows, at the interval.
  const Parallel& parallel_;
  ModelControl& model_;
  Monitor& monitor_;
  RecentRows recent_;  // Not stored: no vector depends on them.
  Totalisers totalisers_;
  std::optional<HistorySample> labelled_sample_;
  RowBatch open_;
  RowBatch scratch_;
  std::uint64_t rows_out_;
};

}  // namespace mife
