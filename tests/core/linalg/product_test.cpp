#include "core/linalg/product.h"

#include "core/support/random.h"
#include "tests/support/every_target.h"

namespace mife {
namespace {

Matrix random_matrix(std::size_t rows, std::size_t columns, Random& random) {
  Matrix matrix(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (float& value : matrix.row(row)) value = static_cast<float>(random.uniform() - 0.5);
  }
  return matrix;
}

class Product : public EveryTarget {};
MIFE_ON_EVERY_TARGET(Product);

TEST_P(Product, MatchesANaiveLoopAndGivesEachRowTheSameBitsAloneAsInABatch) {
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const auto size = [&](double most) { return 1 + static_cast<std::size_t>(random.uniform() * most); };
    const Matrix left = random_matrix(size(20), size(150), random);
    const Matrix flipped = random_matrix(size(trial == 0 ? 1500 : 130), left.columns(), random);
    const Matrix whole = product(left, flipped.transposed());
    for (std::size_t r = 0; r < left.rows(); ++r) {
      const Matrix alone = product(left.slice(r, 1), flipped.transposed());
      for (std::size_t c = 0; c < flipped.rows(); ++c) {
        ASSERT_NEAR(whole(r, c),
                    std::inner_product(left.row(r).begin(), left.row(r).end(), flipped.row(c).begin(), 0.0),
                    1e-5);
        ASSERT_EQ(whole(r, c), alone(0, c));
      }
    }
  }
}

TEST_P(Product, OfRowsWithThemselvesIsTheGramMatrixAndATransposeLosesNothing) {
  Random random(2);
  for (std::size_t columns = 1; columns < 80; columns += 3) {
    const Matrix rows = random_matrix(1 + (columns * 7 % 150), columns, random);
    EXPECT_EQ(gram_of(rows), product(rows.transposed(), rows)) << columns;
    const Matrix turned(rows.transposed());
    for (std::size_t cell = 0; cell < rows.rows() * columns; ++cell)
      ASSERT_EQ(turned(cell % columns, cell / columns), rows(cell / columns, cell % columns));
  }
}

}  // namespace
}  // namespace mife
