#include "core/projection/model_gain.h"

#include <numeric>

#include "core/linalg/product.h"
#include "core/scores/explained_variance.h"

namespace mife {

// Both models are judged on the learned scores, since the plant may have left the published scales.
ModelGain ModelGain::of(const Learner& learner, const Matrix& learned_axes, const Model& published,
                        RowsView latest) {
  const auto mean_residual = [&](RowsView rows) {
    const std::vector<float> residual = published.project(rows).residual;
    return std::accumulate(residual.begin(), residual.end(), 0.0) / static_cast<double>(residual.size());
  };
  const RowBatch history = some_rows(learner.sample(), 512);
  const Matrix scores = learner.scales()->score(history.view());
  const auto held = [&](const Matrix& vectors) { return explained_variance(scores, vectors).back(); };
  // A fault that fills under half of the history stands over twice as high as the history's mean.
  return {held(product(scores, loadings_of(learned_axes, *learner.scales()))) -
              held(published.vectors_of(history.view())),
          mean_residual(some_rows(latest, 64).view()) > 2 * mean_residual(history.view())};
}

}  // namespace mife
