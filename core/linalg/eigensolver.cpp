#include "core/linalg/eigensolver.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/linalg/product.h"
#include "core/support/random.h"

namespace mife {
namespace {

constexpr std::size_t spare_vectors = 4;
constexpr std::size_t lanczos_steps = 12;
constexpr std::size_t max_iterations = 1000;

Matrix random_rows(std::size_t rows, std::size_t columns, Random& random) {
  Matrix matrix(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (float& value : matrix.row(row)) value = static_cast<float>(random.uniform() - 0.5);
  }
  return matrix;
}

// Twice, because once leaves float rounding amplified by whatever cancelled.
Matrix orthonormal_to(const Matrix& basis, Matrix rows) {
  for (int pass = 0; pass < 2 && rows.rows() > 0; ++pass) {
    Matrix overlap = product(basis, rows.transposed());
    overlap.scale(-1);
    add_product(overlap.transposed(), basis, rows);
    rows = product(orthonormaliser(product(rows, rows.transposed())), rows);
  }
  return rows;
}

// Orthonormal rows, together with their images under the matrix.
struct Subspace {
  Matrix basis;
  Matrix image;

  explicit Subspace(std::size_t size) : basis(0, size), image(0, size) {}

  std::size_t extend(const SymmetricOperator& matrix, Matrix rows) {
    rows = orthonormal_to(basis, std::move(rows));
    basis.append_rows(rows);
    image.append_rows(matrix.apply(rows));
    return rows.rows();
  }
  void recombine(const Matrix& coefficients) {
    basis = product(coefficients, basis);
    image = product(coefficients, image);
  }
  Eigenpairs ritz_pairs() const { return symmetric_eigenpairs(product(basis, image.transposed())); }
};

// Keeps the best `block` Ritz vectors, and after them the steps that the unconverged ones just took.
std::vector<float> restart(Subspace& space, std::size_t block, const std::vector<std::size_t>& unconverged) {
  Eigenpairs ritz = space.ritz_pairs();
  block = std::min(block, ritz.values.size());
  Matrix coefficients(ritz.vectors.slice(0, block));
  const MatrixView rest = ritz.vectors.slice(block, ritz.values.size() - block);
  if (rest.rows > 0 && !unconverged.empty()) {
    Matrix steps(0, rest.rows);
    for (const std::size_t index : unconverged) steps.append_rows(rest.transposed().slice(index, 1));
    coefficients.append_rows(product(orthonormal_span(steps), rest));
  }
  space.recombine(coefficients);
  ritz.values.resize(block);
  return ritz.values;
}

// The residuals that are still over their bound, and in `unconverged` whose they are.
Matrix large_residuals(const Subspace& space, std::span<const float> values,
                       std::vector<std::size_t>& unconverged) {
  constexpr float rounding_margin = 0.9F;
  Matrix residuals(space.image.slice(0, values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto vector = space.basis.row(i);
    const auto residual = residuals.row(i);
    for (std::size_t c = 0; c < vector.size(); ++c) residual[c] -= values[i] * vector[c];
  }
  const std::vector<float> squares = row_squares(residuals);
  Matrix large(0, residuals.columns());
  unconverged.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::sqrt(squares[i]) <= rounding_margin * residual_bound(values[i], values[0])) continue;
    unconverged.push_back(i);
    large.append_rows(residuals.slice(i, 1));
  }
  return large;
}

// A direction outside `known` in which the matrix exceeds `limit`, if a Lanczos run finds one.
std::optional<Matrix> missed_direction(const SymmetricOperator& matrix, MatrixView known, float limit,
                                       Random& random) {
  Matrix excluded(known);
  Matrix images(0, matrix.size);
  Matrix next = random_rows(1, matrix.size, random);
  for (std::size_t step = 0; step < lanczos_steps; ++step) {
    next = orthonormal_to(excluded, std::move(next));
    if (next.rows() == 0) break;
    excluded.append_rows(next);
    next = matrix.apply(next);
    images.append_rows(next);
  }
  if (images.rows() == 0) return std::nullopt;
  const MatrixView krylov = excluded.slice(known.rows, images.rows());
  const Eigenpairs ritz = symmetric_eigenpairs(product(krylov, images.transposed()));
  if (ritz.values[0] <= limit) return std::nullopt;
  return product(ritz.vectors.slice(0, 1), krylov);
}

Eigenpairs iterate(const SymmetricOperator& matrix, Matrix start, std::size_t count, Random& random) {
  const std::size_t block = count + spare_vectors;
  Subspace space(matrix.size);
  space.extend(matrix, std::move(start));
  while (space.basis.rows() < block) {
    space.extend(matrix, random_rows(block - space.basis.rows(), matrix.size, random));
  }
  std::vector<std::size_t> unconverged;
  for (std::size_t iteration = 0; iteration < max_iterations; ++iteration) {
    const std::vector<float> values = restart(space, block, unconverged);
    Matrix directions = large_residuals(space, std::span(values).first(count), unconverged);
    if (unconverged.empty()) {
      const float least = values[count - 1];
      const MatrixView found = space.basis.slice(0, block);
      auto missed = missed_direction(matrix, found, least + residual_bound(least, values[0]), random);
      if (!missed) return {values, Matrix(found)};
      directions = std::move(*missed);
    }
    space.extend(matrix, std::move(directions));
  }
  return symmetric_eigenpairs(matrix.apply(Matrix::identity(matrix.size)));
}

// The iteration decomposes a matrix of up to three blocks at every step, and needs many steps from a
// cold start. A cold start is also rare enough to be worth an exact answer.
bool prefers_full_decomposition(std::size_t size, std::size_t count, bool warm) {
  constexpr std::size_t affordable_once = 512;
  const std::size_t block = count + spare_vectors;
  return size <= (warm ? 3 * block : std::max(8 * block, affordable_once));
}

}  // namespace

float residual_bound(float value, float largest_value) {
  // The second term is what float arithmetic can still resolve beside the largest eigenvalue.
  return std::max({1e-3F * std::abs(value), 1e-5F * std::abs(largest_value), 1e-9F});
}

Eigenpairs Eigensolver::solve(const SymmetricOperator& matrix, std::size_t count) {
  if (block_.columns() > matrix.size) block_ = {};
  if (block_.columns() < matrix.size) block_.widen(matrix.size);
  block_.resize_rows(std::min(block_.rows(), count + spare_vectors));
  Random random(solves_++);
  Eigenpairs pairs = prefers_full_decomposition(matrix.size, count, block_.rows() >= count)
                         ? symmetric_eigenpairs(matrix.apply(Matrix::identity(matrix.size)))
                         : iterate(matrix, block_, count, random);
  block_ = Matrix(pairs.vectors.slice(0, std::min(count + spare_vectors, matrix.size)));
  pairs.values.resize(count);
  pairs.vectors = Matrix(pairs.vectors.slice(0, count));
  return pairs;
}

}  // namespace mife
