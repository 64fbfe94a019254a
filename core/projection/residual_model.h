#pragma once

#include "core/linalg/matrix.h"

namespace mife {

// What a vector leaves unexplained: the mean, over the tags that have a value, of the squared
// difference between a score and its least-squares reconstruction, each over that tag's usual one.
class ResidualModel {
 public:
  ResidualModel() = default;

  // Fitted on the scores of usual rows, and their vectors.
  ResidualModel(const Matrix& scores, const Matrix& vectors);
  static ResidualModel of_parts(Matrix reconstruction, Matrix weights);

  // Writes one residual and one coverage per row.
  void assess(const Matrix& vectors, const Matrix& scores, float* residual, float* coverage) const;

  const Matrix& reconstruction() const { return reconstruction_; }
  const Matrix& weights() const { return weights_; }
  bool operator==(const ResidualModel&) const = default;

  void store(Fields& field) { field(1, reconstruction_)(2, weights_); }

 private:
  Matrix reconstruction_;  // The intercept, and then one row per component.
  Matrix weights_;         // One row: the inverse of each tag's usual squared difference.
};

}  // namespace mife
