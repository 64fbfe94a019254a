#pragma once

#include <cmath>

#include "core/linalg/product.h"
#include "core/methods/moments.h"
#include "core/methods/projection_method.h"
#include "core/methods/share_entropy.h"

namespace mife {

// `mife`: z-scores, and the paper's incremental update from each window's share-entropy MI. Its width rule is
// the paper's too.
//
// With H the whitened axes and S a new window's matrix, it decomposes H S H^T = P^T diag(mu) P. The new axes
// are P H, with eigenvalues 1 + share * (mu - 1), and dividing each by the root of its eigenvalue gives the
// next H. So the axes never leave the span of the first window in which a tag varies.
class MifeMethod : public ProjectionMethod {
 public:
  MifeMethod(const Parallel& threads, Input input) : ProjectionMethod(threads), input_(input) {}

  void add(const HistorySample::Draw& draw, double decay) override {
    moments_.add(draw.window, decay);
    matrix_ = share_entropy_mi(draw.window, parallel());
  }
  std::vector<TagScale> fit(RowsView /*sample*/) override { return moments_.scales(); }

  void update_axes(double share, const History& history) override {
    if (trace() == 0) return;  // A window in which nothing moves would only stretch the axes.
    if (axes_.rows() == 0) return whiten(choose_eigenpairs(history));
    Eigenpairs within = symmetric_eigenpairs(product(product(whitened_, matrix_), whitened_.transposed()));
    for (float& value : within.values) value = static_cast<float>(1 + (share * (value - 1)));
    whiten({within.values, product(within.vectors, whitened_)});
  }

  Matrix axes(std::size_t count, const Matrix& preferred) override {
    if (axes_.rows() == 0) return ProjectionMethod::axes(count, preferred);
    // Only the whitened axes keep one scale from the first window on, as a live stream needs.
    Matrix chosen = input_ == Input::live ? whitened_ : axes_;
    chosen.resize_rows(count);
    return chosen;
  }
  Matrix choose_axes(const History& history) override {
    return axes_.rows() == 0 ? ProjectionMethod::choose_axes(history) : axes(axes_.rows(), {});
  }
  bool can_change_width() const override { return false; }

  const Matrix& matrix() const override { return matrix_; }
  // New tags lie outside that span, and so never get a loading.
  void grow(std::size_t tags) override {
    moments_.grow(tags);
    axes_.widen(tags);
    whitened_.widen(tags);
  }
  void store(Fields& field) override {
    ProjectionMethod::store(field);
    field(3, moments_)(4, matrix_)(5, axes_)(6, whitened_);
  }

 private:
  void whiten(const Eigenpairs& pairs) {
    // The paper takes every eigenvalue to be positive. An axis whose eigenvalue is not would grow without
    // bound, window after window, so no axis may get longer than this.
    constexpr float longest = 1000;
    const std::vector<float> squares = row_squares(pairs.vectors);
    whitened_ = axes_ = pairs.vectors;
    for (std::size_t axis = 0; axis < pairs.values.size(); ++axis) {
      const float root =
          std::sqrt(std::max({pairs.values[axis], squares[axis] / (longest * longest), 1e-30F}));
      for (float& entry : whitened_.row(axis)) entry /= root;
    }
  }

  Input input_;
  Moments moments_;
  Matrix matrix_;
  Matrix axes_;
  Matrix whitened_;
};

}  // namespace mife
