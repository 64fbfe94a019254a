#pragma once

#include "core/projection/learner.h"

namespace mife {

// What a stream would gain by giving up its coordinates for those of the learned model.
struct ModelGain {
  static constexpr double clear = 0.05;

  double variance = 0;          // The further share of the history's variance that the vectors would hold.
  bool is_fresh_fault = false;  // The latest rows are far worse than the history, and so may yet pass.
  double usual_residual = 0;    // Of the history.

  static ModelGain of(const Learner& learner, const Matrix& learned_axes, const Model& published);
  void judge(const Model& published, RowsView latest);

  bool is_clear() const { return variance >= clear; }
  void store(Fields& field) { field(1, variance)(2, is_fresh_fault)(3, usual_residual); }
};

}  // namespace mife
