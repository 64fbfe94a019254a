#include "core/methods/whitened_axes.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/product.h"

namespace mife {

WhitenedAxes::WhitenedAxes(const Eigenpairs& first_window) : axes_(first_window.vectors) {
  whiten(first_window.values);
}

void WhitenedAxes::update(const Matrix& window_matrix, double share) {
  Eigenpairs within =
      symmetric_eigenpairs(product(product(whitened_, window_matrix), whitened_.transposed()));
  for (float& value : within.values) value = static_cast<float>(1 + (share * (value - 1)));
  axes_ = product(within.vectors, whitened_);
  whiten(within.values);
}

void WhitenedAxes::whiten(const std::vector<float>& eigenvalues) {
  // The paper takes every eigenvalue to be positive. An axis whose eigenvalue is not would grow without
  // bound, window after window, so no axis may get longer than this.
  constexpr float longest = 1000;
  const std::vector<float> squares = row_squares(axes_);
  whitened_ = axes_;
  for (std::size_t axis = 0; axis < eigenvalues.size(); ++axis) {
    const float root = std::sqrt(std::max({eigenvalues[axis], squares[axis] / (longest * longest), 1e-30F}));
    for (float& entry : whitened_.row(axis)) entry /= root;
  }
}

}  // namespace mife
