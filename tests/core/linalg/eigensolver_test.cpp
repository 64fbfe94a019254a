#include "core/linalg/eigensolver.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/linalg/product.h"
#include "core/projection/learner.h"
#include "core/rows/simulated_plant.h"

namespace mife {
namespace {

void expect_leading_pairs(Eigensolver& solver, const Matrix& matrix, std::size_t count) {
  const Eigenpairs found =
      solver.solve({matrix.rows(), [&](MatrixView rows) { return product(rows, matrix); }}, count);
  const Eigenpairs full = symmetric_eigenpairs(matrix);
  const Matrix gram = product(found.vectors, found.vectors.transposed());
  for (std::size_t i = 0; i < count; ++i) {
    const auto vector = found.vectors.row(i);
    double squares = 0;
    for (std::size_t r = 0; r < matrix.rows(); ++r) {
      const double image = std::inner_product(vector.begin(), vector.end(), matrix.row(r).begin(), 0.0);
      squares += std::pow(image - (found.values[i] * vector[r]), 2);
    }
    const float bound = residual_bound(full.values[i], full.values[0]);
    EXPECT_LE(std::sqrt(squares), bound) << "pair " << i;
    // Among eigenvalues that crowd closer than the bound, a small residual pins a value less tightly.
    EXPECT_NEAR(found.values[i], full.values[i], 3 * bound) << "pair " << i;
    for (std::size_t j = 0; j <= i; ++j) EXPECT_NEAR(gram(i, j), i == j ? 1 : 0, 1e-4);
  }
}

void link(Matrix& matrix, std::size_t first, std::size_t count, float strength) {
  for (std::size_t i = first; i < first + count; ++i) {
    for (std::size_t j = first; j < first + count; ++j) matrix(i, j) = i == j ? 1 : strength;
  }
}

TEST(Eigensolver, MeetsItsBoundWindowAfterWindowAndAfterAnAbruptChangeOfRegime) {
  constexpr std::size_t tags = 150;
  for (const std::size_t count : {1, 6, 12}) {
    Learner learner({.memory = 500}, serial);
    Eigensolver solver;
    for (SimulatedPlant plant : {SimulatedPlant(tags, 5, 1), SimulatedPlant(tags, 20, 2)}) {
      for (int window = 0; window < 5; ++window) {
        learner.learn(plant.run(500).view());
        expect_leading_pairs(solver, learner.matrix(), count);
      }
    }
  }
}

TEST(Eigensolver, FindsANewGroupOfTagsThoughTheOldAxesAreStillExact) {
  Matrix matrix = Matrix::identity(200);
  for (std::size_t group = 0; group < 10; ++group)
    link(matrix, 10 * group, 10, 0.2F + (0.05F * static_cast<float>(group)));
  Eigensolver solver;
  expect_leading_pairs(solver, matrix, 4);
  link(matrix, 150, 50, 0.11F);
  link(matrix, 120, 20, 0.9F);
  expect_leading_pairs(solver, matrix, 4);
}

TEST(Eigensolver, TakesTheAlgebraicallyLargest) {
  Matrix matrix = Matrix::identity(520);
  link(matrix, 0, 60, -0.9F);
  link(matrix, 60, 10, 0.5F);
  Eigensolver solver;
  expect_leading_pairs(solver, matrix, 3);
}

TEST(Eigensolver, GivesOrthonormalAxesForAMatrixOfZerosOrOfRankOne) {
  Eigensolver solver;
  expect_leading_pairs(solver, Matrix(100, 100), 5);
  expect_leading_pairs(solver, Matrix(100, 100), 5);
  Matrix ones(100, 100);
  link(ones, 0, 100, 1);
  expect_leading_pairs(solver, ones, 5);
}

TEST(NearestRotation, IsOrthogonalEvenForASingularMatrix) {
  Matrix singular(3, 3);
  singular(0, 1) = -2;
  const Matrix rotation = nearest_rotation(singular);
  const Matrix gram = product(rotation, rotation.transposed());
  EXPECT_NEAR(rotation(0, 1), -1, 1e-6);
  for (std::size_t i = 0; i < 9; ++i) EXPECT_NEAR(gram(i / 3, i % 3), i % 4 == 0 ? 1 : 0, 1e-6);
}

}  // namespace
}  // namespace mife
