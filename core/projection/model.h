#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/projection/gap_filler.h"
#include "core/projection/residual_model.h"
#include "core/projection/vector_batch.h"
#include "core/scores/score_table.h"
#include "core/support/parallel.h"

namespace mife {

// One column per axis. A tag that has never varied gets no loading: its first move shows in the
// residual alone.
Matrix loadings_of(const Matrix& axes, const ScoreTable& scales);

// All that a model knows of one tag.
struct ModelTag {
  bool left_out = false;
  TagScale scale;
  std::vector<float> loadings;        // One per component.
  std::vector<float> reconstruction;  // The intercept, and then one per component.
  float weight = 1;
  TagFill fill;

  static ModelTag unknown(std::size_t width) {
    return {true, {}, std::vector<float>(width), std::vector<float>(width + 1)};
  }
};

// The whole transform from a row to its vector: z = filled(scores(row)) * loadings.
class Model {
 public:
  Model() = default;

  // `axes` has one row per component. `usual` are rows, scored by `scales`, whose residual is to be about 1.
  // With no filler, a missing value scores 0.
  Model(std::shared_ptr<const ScoreTable> scales, const Matrix& axes, const Matrix& usual,
        std::shared_ptr<const GapFiller> filler);
  explicit Model(std::span<const ModelTag> parts);

  // These tags then count for nothing, not even for the coverage.
  void leave_out(std::vector<std::size_t> tags) { left_out_ = std::move(tags); }

  std::size_t tags() const { return loadings_.rows(); }
  std::size_t width() const { return loadings_.columns(); }
  const Matrix& loadings() const { return loadings_; }
  const std::shared_ptr<const ScoreTable>& scales() const { return scales_; }
  const ResidualModel& residual() const { return residual_; }
  const std::shared_ptr<const GapFiller>& filler() const { return filler_; }
  bool leaves_out(std::size_t tag) const;
  bool leaves_out_just(const std::vector<std::size_t>& tags) const { return left_out_ == tags; }
  ModelTag part(std::size_t tag) const;

  // Both pass over tags that came after this model.
  void score(RowsView rows, Matrix& scores) const;

  // Fills in the width, the values, the coverage and the residual. Each row is projected on its own.
  VectorBatch project(RowsView rows, const Parallel& parallel = serial) const;

  Matrix vectors_of(RowsView rows) const;

  bool operator==(const Model& other) const;

  void store(Fields& field) { field(1, scales_)(2, loadings_)(3, residual_)(4, left_out_)(5, filler_); }

 private:
  std::shared_ptr<const ScoreTable> scales_;
  Matrix loadings_;
  ResidualModel residual_;
  std::vector<std::size_t> left_out_;  // Rising.
  std::shared_ptr<const GapFiller> filler_;
};

}  // namespace mife
