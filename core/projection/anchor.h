#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/projection/model.h"

namespace mife {

// Rows of normal running, with the vectors that they had when the stream settled.
class Anchor {
 public:
  static constexpr std::size_t most_rows = 512;

  // Both drifts are the RMS movement of the anchor's vectors, relative to their size.
  struct Alignment {
    Matrix axes;           // Rotated to move the vectors least.
    double axes_drift;     // Of the model that would be published.
    double learned_drift;  // Of the learned model, with its own scales.
  };

  Anchor() = default;
  Anchor(RowsView sample, std::shared_ptr<const ScoreTable> scales, Matrix axes,
         std::shared_ptr<const GapFiller> filler);

  Alignment align(const Matrix& axes, const std::shared_ptr<const ScoreTable>& learned_scales);

  // Scales, fills and residual stay those of the anchor's rows. If they followed the data, a fault in a few
  // tags would come to look normal long before it moved the vectors much.
  Model model(const Matrix& axes) const { return {scales_, axes, scores_, filler_}; }

  const Matrix& axes() const { return axes_; }
  RowsView rows() const { return rows_.view(); }

  void grow(std::size_t tags);
  void store(Fields& field);

 private:
  void follow(const std::shared_ptr<const ScoreTable>& learned_scales);
  double drift_of(const Matrix& rotation, const Matrix& vectors) const;
  Matrix best_rotation(const Matrix& vectors, const Matrix& axes) const;

  RowBatch rows_;
  Matrix axes_;
  std::shared_ptr<const ScoreTable> settled_scales_;
  std::shared_ptr<const ScoreTable> learned_scales_;
  std::shared_ptr<const ScoreTable> scales_;  // The settled ones, but learned ones for the unknown tags.
  std::vector<std::size_t> unknown_tags_;     // Constant or mostly missing in the anchor's rows.
  Matrix scores_;
  Matrix learned_scores_;
  Matrix vectors_;
  std::shared_ptr<const GapFiller> filler_;
};

}  // namespace mife
