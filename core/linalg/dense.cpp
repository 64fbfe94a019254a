#include "core/linalg/dense.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace mife {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd to_eigen(MatrixView view) {
  MatrixXd matrix(view.rows, view.columns);
  for (Index c = 0; c < matrix.cols(); ++c) {
    for (Index r = 0; r < matrix.rows(); ++r) matrix(r, c) = view(r, c);
  }
  return matrix;
}

template <class Dense>
Matrix from_eigen(const Eigen::MatrixBase<Dense>& expression) {
  const auto& matrix = expression.eval();
  Matrix result(matrix.rows(), matrix.cols());
  for (Index r = 0; r < matrix.rows(); ++r) {
    for (Index c = 0; c < matrix.cols(); ++c) result(r, c) = static_cast<float>(matrix(r, c));
  }
  return result;
}

template <class Dense>
Eigen::SelfAdjointEigenSolver<Dense> decompose(const Dense& symmetric) {
  Eigen::SelfAdjointEigenSolver<Dense> solver(symmetric);
  if (solver.info() != Eigen::Success) throw std::runtime_error("an eigendecomposition did not converge");
  return solver;
}

// Q of the QR decomposition, signed so that each column points along the one it came from.
MatrixXd orthonormal_columns(const MatrixXd& matrix) {
  const Eigen::HouseholderQR<MatrixXd> qr(matrix);
  MatrixXd q = qr.householderQ() * MatrixXd::Identity(matrix.rows(), std::min(matrix.rows(), matrix.cols()));
  for (Index c = 0; c < q.cols(); ++c) {
    if (qr.matrixQR()(c, c) < 0) q.col(c) *= -1;
  }
  return q;
}

}  // namespace

Eigenpairs symmetric_eigenpairs(MatrixView matrix) {
  const auto solver = decompose<Eigen::MatrixXf>(to_eigen(matrix).cast<float>());
  Eigenpairs pairs{.vectors = from_eigen(solver.eigenvectors().rowwise().reverse().transpose())};
  for (const float value : solver.eigenvalues().reverse()) pairs.values.push_back(value);
  return pairs;
}

std::vector<float> symmetric_eigenvalues(const Matrix& matrix) {
  const auto size = static_cast<Index>(matrix.rows());
  const Eigen::Map<const Eigen::MatrixXf, 0, Eigen::OuterStride<>> mapped(
      matrix.view().data, size, size, Eigen::OuterStride<>(static_cast<Index>(matrix.stride())));
  const Eigen::VectorXf values =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf>(mapped, Eigen::EigenvaluesOnly).eigenvalues().reverse();
  return {values.begin(), values.end()};
}

Matrix nearest_rotation(MatrixView square) {
  // U * V^T of the singular value decomposition. QR completes U where singular values vanish.
  const MatrixXd matrix = to_eigen(square);
  const MatrixXd right = decompose<MatrixXd>(matrix.transpose() * matrix).eigenvectors().rowwise().reverse();
  return from_eigen(orthonormal_columns(matrix * right) * right.transpose());
}

Matrix orthonormal_span(MatrixView rows) {
  return from_eigen(orthonormal_columns(to_eigen(rows.transposed())).transpose());
}

Matrix orthonormaliser(MatrixView gram) {
  // Gram-Schmidt in the inner product that `gram` defines, which can skip a row where Cholesky cannot.
  constexpr double least_new_share = 1e-4;
  constexpr double least_square = 1e-24;
  const MatrixXd inner = to_eigen(gram);
  MatrixXd kept = MatrixXd::Zero(inner.rows(), inner.rows());
  Index count = 0;
  for (Index row = 0; row < inner.rows(); ++row) {
    const Eigen::VectorXd overlap = kept.leftCols(count).transpose() * inner.col(row);
    const double new_square = inner(row, row) - overlap.squaredNorm();
    if (new_square <= std::max(least_square, least_new_share * inner(row, row))) continue;
    Eigen::VectorXd combination = -(kept.leftCols(count) * overlap);
    combination(row) += 1;
    kept.col(count++) = combination / std::sqrt(new_square);
  }
  return from_eigen(kept.leftCols(count).transpose());
}

Matrix ridge_inverse(MatrixView gram) {
  constexpr double ridge = 1e-5;  // Above the rounding of a Gram matrix that was summed in float.
  MatrixXd matrix = to_eigen(gram);
  matrix.diagonal() = (matrix.diagonal().array() * (1 + ridge)) + ridge;
  return from_eigen(matrix.ldlt().solve(MatrixXd::Identity(matrix.rows(), matrix.cols())));
}

void solve_nested(std::span<const double> gram, std::span<float> on_first, std::span<float> on_all) {
  const Index terms = std::ssize(on_all);
  const Eigen::Map<const MatrixXd> whole(gram.data(), terms + 1, terms + 1);
  const Eigen::LLT<MatrixXd> factor(whole.topLeftCorner(terms, terms));
  if (factor.info() != Eigen::Success) return;
  const Eigen::VectorXd half = factor.matrixL().solve(whole.col(terms).head(terms));
  for (const std::span<float> weights : {on_first, on_all}) {
    const Index count = std::ssize(weights);
    const auto upper =
        factor.matrixLLT().topLeftCorner(count, count).transpose().triangularView<Eigen::Upper>();
    const Eigen::VectorXd solved = upper.solve(half.head(count));
    Eigen::Map<Eigen::VectorXf>(weights.data(), count) = solved.cast<float>();
  }
}

}  // namespace mife
