#include "core/scores/explained_variance.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"

namespace mife {

std::vector<double> explained_variance(const Matrix& scores, const Matrix& vectors) {
  constexpr double rounding = 1e-5;
  const Matrix regressors = with_ones(vectors);
  const Matrix steps = orthonormaliser(gram_of(regressors));
  const std::vector<float> explained = row_squares(product(steps, product(regressors.transposed(), scores)));
  const std::vector<float> squares = column_squares(scores);
  const double total = std::accumulate(squares.begin(), squares.end(), 0.0) - explained[0];
  const auto freedom = static_cast<double>(scores.rows() - 1);

  std::vector<double> shares;
  double left = total;
  std::size_t step = 1;
  for (std::size_t width = 1; width <= vectors.columns(); ++width) {
    // A component that adds nothing to those before it has no step, and no weight in any later one.
    if (step < steps.rows() && steps(step, width) != 0) left -= explained[step++];
    const double optimism = freedom / std::max(1.0, freedom - static_cast<double>(width));
    shares.push_back(
        left <= rounding * total || total <= rounding ? 1 : std::max(0.0, 1 - (optimism * left / total)));
  }
  return shares;
}

}  // namespace mife
