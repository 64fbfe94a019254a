#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/projection/live_model.h"
#include "core/projection/model_versions.h"
#include "core/rows/counters.h"
#include "core/rows/recent_rows.h"

namespace mife {

// Cuts rows into windows. A row is projected at once, by the model of the windows closed before it, and
// learned afterwards. Only the first window's rows wait. So the vectors do not depend on how rows are
// batched.
class Windows {
 public:
  using Sink = std::function<void(VectorBatch&&)>;

  // A row holds the tags and then, if there is one, the label. Versions, epochs and rows count on from those
  // given.
  Windows(std::size_t tags, bool has_label, const ModelSettings& settings, const Parallel& parallel,
          const ModelStatus& from = {}, std::uint64_t first_row = 0);

  void take(const RowBatch& batch, const Sink& sink);
  void close(const Sink& sink);
  void grow(std::size_t tags);
  void retune(const ModelSettings& settings, const Sink& sink);

  // An operator's commands, as in LiveModel. They throw ModelRefused, and then change nothing.
  void freeze();
  void thaw();
  void use(std::uint64_t version, const Sink& sink);
  void use(Model model, const Sink& sink);
  void accept();
  void reset(const Sink& sink);

  // Rows were lost: the next row gets at least this number.
  void skip_to(std::uint64_t row, const Sink& sink);

  const LiveModel& live_model() const { return model_; }
  const ModelVersions& versions() const { return versions_; }
  RowsView recent_rows() const { return recent_.rows(); }
  const Totalisers& totalisers() const { return totalisers_; }
  std::uint64_t rows_out() const { return rows_out_; }
  std::uint64_t rows_in() const { return rows_out_ + (is_warming_up() ? open_.size() : 0); }
  std::size_t open_rows() const { return open_.size(); }
  bool is_warming_up() const { return model_.published() == nullptr; }

  // The history sample, as wide as a row.
  RowBatch sample() const;

  void persist(Archive& archive);

 private:
  void learn(RowsView window);
  void emit(RowsView rows, std::span<const std::int64_t> time_ns, const Sink& sink);
  void note_version();
  void switch_to(std::shared_ptr<const Model> model, const ModelVersions::Version* known, const Sink& sink);
  RowsView tags_of(RowsView rows);

  std::size_t tags_;
  ModelSettings settings_;
  const Parallel& parallel_;
  LiveModel model_;
  ModelVersions versions_;
  RecentRows recent_;  // Not stored: no vector depends on them.
  Totalisers totalisers_;
  std::unique_ptr<HistorySample> labelled_sample_;
  RowBatch open_;
  RowBatch scratch_;
  std::uint64_t rows_out_;
};

}  // namespace mife
