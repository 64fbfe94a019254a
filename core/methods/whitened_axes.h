#pragma once

#include "core/linalg/dense.h"

namespace mife {

// MIFE's incremental update. With H the whitened axes and S a new window's matrix, it decomposes
// H S H^T = P^T diag(mu) P. The new axes are P H, with eigenvalues 1 + share * (mu - 1), and dividing
// each by the root of its eigenvalue gives the next H. So the axes never leave the first window's span.
class WhitenedAxes {
 public:
  WhitenedAxes() = default;
  explicit WhitenedAxes(const Eigenpairs& first_window);

  // `share` is the window's part of all the rows so far.
  void update(const Matrix& window_matrix, double share);

  // New tags lie outside the first window's span, and so never get a loading.
  void grow(std::size_t tags) {
    axes_.widen(tags);
    whitened_.widen(tags);
  }

  const Matrix& axes() const { return axes_; }

  // Unlike the axes, these keep one scale from the first window on, as a live stream needs.
  const Matrix& whitened() const { return whitened_; }

  void persist(Archive& archive) { archive(axes_, whitened_); }

 private:
  void whiten(const std::vector<float>& eigenvalues);

  Matrix axes_;
  Matrix whitened_;
};

}  // namespace mife
