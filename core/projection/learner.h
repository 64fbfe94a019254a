#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/linalg/eigensolver.h"
#include "core/methods/projection_method.h"
#include "core/methods/whitened_axes.h"
#include "core/projection/model.h"

namespace mife {

// What the windows so far have taught: each tag's scale, and the axes.
class Learner {
 public:
  // A whole file is learned without forgetting, unless the settings give a memory.
  enum class Input : std::uint8_t { live, whole_file };

  Learner(std::size_t tags, const ModelSettings& settings, const Parallel& parallel,
          Input input = Input::live);

  void learn(RowsView window);

  // The leading axes as rows, each with its largest entry positive. Among eigenvalues that are all but
  // equal, directions in the span of `preferred` come first.
  Matrix axes(std::size_t count, const Matrix& preferred = {});

  // As many axes as the settings ask for. It fixes the width for good where the method needs that.
  Matrix choose_axes();

  // The model on these axes, with the history sample as its usual rows.
  Model model(const Matrix& axes);

  const Matrix& matrix() const { return intake_->matrix(); }
  RowsView sample() const { return sample_.rows(); }
  const std::shared_ptr<const ScoreTable>& scales() const { return scales_; }

  void grow(std::size_t tags);
  void retune(const ModelSettings& settings);
  void persist(Archive& archive);

 private:
  void set_scales(std::vector<ProjectionMethod::NewScale> changed);
  void update_whitened_axes(double share);
  Eigenpairs eigenpairs(std::size_t count, const Matrix& preferred = {});
  Eigenpairs choose_eigenpairs();
  std::vector<double> explained_shares(const Eigenpairs& candidates);
  const Matrix& sample_scores();

  ModelSettings settings_;
  const Parallel& parallel_;
  Input input_;
  HistorySample sample_;
  std::unique_ptr<ProjectionMethod> intake_;
  std::shared_ptr<const ScoreTable> scales_;  // Replaced, never changed: published models share it.
  Eigensolver solver_;
  std::unique_ptr<WhitenedAxes> whitened_;  // Method `mife`, from the first window in which a tag varies.

  Matrix sample_scores_;  // Brought up to date only when asked for, in these slots and groups of tags.
  std::vector<bool> stale_slots_;
  std::vector<bool> stale_groups_;
};

}  // namespace mife
