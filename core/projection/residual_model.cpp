#include "core/projection/residual_model.h"

#include <algorithm>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"
#include "core/scores/score_table.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/projection/residual_model.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

// Both are 0 where the value is missing.
struct Difference {
  hn::Vec<Floats> square;
  hn::Vec<Floats> count;
};

HWY_INLINE Difference difference_at(const float* scores, const float* reconstructed, std::size_t place) {
  constexpr hn::RebindToSigned<Floats> bits;
  const auto score = hn::Load(floats, scores + place);
  const auto absent = hn::RebindMask(
      floats, hn::Eq(hn::BitCast(bits, score), hn::BitCast(bits, hn::Set(floats, missing_score))));
  const auto difference = hn::IfThenZeroElse(absent, hn::Sub(score, hn::Load(floats, reconstructed + place)));
  return {hn::Mul(difference, difference), hn::IfThenZeroElse(absent, hn::Set(floats, 1))};
}

void sum_by_tag(const float* scores, const Matrix& reconstructed, float* squares, float* counts) {
  for (std::size_t tag = 0; tag < reconstructed.stride(); tag += hn::Lanes(floats)) {
    Difference sum{hn::Load(floats, squares + tag), hn::Load(floats, counts + tag)};
    for (std::size_t row = 0; row < reconstructed.rows(); ++row) {
      const Difference one =
          difference_at(scores, reconstructed.view().data, (row * reconstructed.stride()) + tag);
      sum = {hn::Add(sum.square, one.square), hn::Add(sum.count, one.count)};
    }
    hn::Store(sum.square, floats, squares + tag);
    hn::Store(sum.count, floats, counts + tag);
  }
}

void mean_by_row(const float* scores, const Matrix& reconstructed, const float* weights, float* residual,
                 float* coverage) {
  for (std::size_t row = 0; row < reconstructed.rows(); ++row) {
    Difference sum{hn::Zero(floats), hn::Zero(floats)};
    for (std::size_t tag = 0; tag < reconstructed.stride(); tag += hn::Lanes(floats)) {
      const Difference one =
          difference_at(scores, reconstructed.view().data, (row * reconstructed.stride()) + tag);
      sum = {hn::MulAdd(one.square, hn::Load(floats, weights + tag), sum.square),
             hn::Add(sum.count, one.count)};
    }
    const float values = hn::GetLane(hn::SumOfLanes(floats, sum.count));
    residual[row] = hn::GetLane(hn::SumOfLanes(floats, sum.square)) / std::max(values, 1.0F);
    coverage[row] = values / static_cast<float>(reconstructed.columns());
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(sum_by_tag);
HWY_EXPORT(mean_by_row);

ResidualModel::ResidualModel(const Matrix& scores, const Matrix& vectors) : weights_(1, scores.columns()) {
  // Keeps the residual finite for a tag that is constant, or that the vectors explain in full.
  constexpr float least_usual_square = 1e-3F;
  constexpr std::size_t rows_per_block = 24;

  const Matrix regressors = with_ones(vectors);
  reconstruction_ = product(ridge_inverse(gram_of(regressors)), product(regressors.transposed(), scores));
  Matrix sums(2, scores.columns());
  for (std::size_t first = 0; first < scores.rows(); first += rows_per_block) {
    const MatrixView block = regressors.slice(first, std::min(rows_per_block, scores.rows() - first));
    HWY_DYNAMIC_DISPATCH(sum_by_tag)(scores.row(first).data(), product(block, reconstruction_), &sums(0, 0),
                                     &sums(1, 0));
  }
  const auto rows = static_cast<float>(scores.rows());
  const auto fitted = static_cast<float>(regressors.columns());
  // A fit flatters its own rows. This is what new rows will show instead.
  const float optimism = (rows + fitted) / std::max(rows - fitted, 1.0F);
  for (std::size_t tag = 0; tag < scores.columns(); ++tag) {
    const float values = sums(1, tag);
    weights_(0, tag) =
        values <= fitted ? 1 : 1 / std::max(least_usual_square, optimism * sums(0, tag) / values);
  }
}

ResidualModel ResidualModel::of_parts(Matrix reconstruction, Matrix weights) {
  ResidualModel model;
  model.reconstruction_ = std::move(reconstruction);
  model.weights_ = std::move(weights);
  return model;
}

void ResidualModel::assess(const Matrix& vectors, const Matrix& scores, float* residual,
                           float* coverage) const {
  HWY_DYNAMIC_DISPATCH(mean_by_row)(scores.view().data, product(with_ones(vectors), reconstruction_),
                                    weights_.view().data, residual, coverage);
}

}  // namespace mife
#endif
