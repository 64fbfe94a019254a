#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/linalg/eigensolver.h"
#include "core/mi/pooled_mi.h"
#include "core/projection/model.h"
#include "core/projection/model_settings.h"
#include "core/rows/history_sample.h"

namespace mife {

inline constexpr std::size_t history_sample_rows = 2048;

// What the windows so far have taught: each tag's scale, and the matrix whose eigenvectors are the axes.
class Learner {
 public:
  Learner(std::size_t tags, const ModelSettings& settings, const Parallel& parallel);

  void learn(RowsView window);

  // The leading eigenvectors as rows, each with its largest entry positive. Among eigenvalues that
  // are all but equal, directions in the span of `preferred` come first.
  Matrix axes(std::size_t count, const Matrix& preferred = {});

  // As many axes as the settings ask for.
  Matrix choose_axes();

  // The model on these axes, with the history sample as its usual rows.
  Model model(const Matrix& axes);

  const Matrix& matrix() const { return pooled_.matrix(); }
  RowsView sample() const { return sample_.rows(); }
  const std::shared_ptr<const ScoreTable>& scales() const { return scales_; }

 private:
  const Matrix& sample_scores();

  ModelSettings settings_;
  const Parallel& parallel_;
  HistorySample sample_;
  PooledMi pooled_;
  std::shared_ptr<const ScoreTable> scales_;  // Replaced, never changed: published models share it.
  Eigensolver solver_;

  Matrix sample_scores_;  // Brought up to date only when asked for, in these slots and groups of tags.
  std::vector<bool> stale_slots_;
  std::vector<bool> stale_groups_;
};

}  // namespace mife
