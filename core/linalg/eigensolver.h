#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/linalg/dense.h"
#include "core/linalg/matrix.h"

namespace mife {

// A symmetric matrix A, known by what it does: rows -> rows * A.
struct SymmetricOperator {
  std::size_t size = 0;
  std::function<Matrix(MatrixView rows)> apply;
};

// Every pair that the solver returns has |A x - value * x| at or under this.
float residual_bound(float value, float largest_value);

// Finds the algebraically largest eigenpairs of a matrix that changes a little from call to call.
//
// It is a locally optimal block iteration (LOBPCG) that starts from the last answer. A small residual
// alone does not show that the pairs are the largest: after an abrupt change the old vectors can still
// be eigenvectors. So a short Lanczos run from a fresh vector then looks for anything larger outside them.
class Eigensolver {
 public:
  Eigenpairs solve(const SymmetricOperator& matrix, std::size_t count);

  void store(Fields& field) { field(1, block_)(2, solves_); }

 private:
  Matrix block_;  // The last answer, followed by a few spare vectors that speed up convergence.
  std::uint64_t solves_ = 0;
};

}  // namespace mife
