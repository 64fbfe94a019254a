// Decompositions of small matrices. This is the one place that uses Eigen.
#pragma once

#include <span>
#include <vector>

#include "core/linalg/matrix.h"

namespace mife {

// Algebraically largest first. Each eigenvector is a row.
struct Eigenpairs {
  std::vector<float> values;
  Matrix vectors;
};

// Reads the lower triangle. In float, as the matrix is.
Eigenpairs symmetric_eigenpairs(MatrixView matrix);

// Largest first. Several times as fast as with the vectors.
std::vector<float> symmetric_eigenvalues(const Matrix& matrix);

// The orthogonal matrix nearest to a square one, which solves the orthogonal Procrustes problem.
Matrix nearest_rotation(MatrixView square);

// min(rows, columns) orthonormal rows whose span includes that of the given rows.
Matrix orthonormal_span(MatrixView rows);

// Given gram = X * X^T, a T such that the rows of T * X are orthonormal. Rows of X that are nearly
// combinations of the others are dropped.
Matrix orthonormaliser(MatrixView gram);

// The inverse of a Gram matrix, with a ridge that keeps it finite when the matrix is singular.
Matrix ridge_inverse(MatrixView gram);

// Two least-squares fits from one Cholesky factor: on the first few terms, and on all. `gram` is of the terms
// and then the target. The weights stay as they are if it is not positive definite.
void solve_nested(std::span<const double> gram, std::span<float> on_first, std::span<float> on_all);

}  // namespace mife
