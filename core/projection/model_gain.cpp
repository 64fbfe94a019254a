#include "core/projection/model_gain.h"

#include "core/linalg/product.h"
#include "core/scores/explained_variance.h"

namespace mife {

// Both models are judged on the learned scores, since the plant may have left the published scales.
ModelGain ModelGain::of(const Learner& learner, const Matrix& learned_axes, const Model& published) {
  const RowBatch history = some_rows(learner.sample(), 512);
  const Matrix scores = learner.scales()->score(history.view());
  const auto held = [&](const Matrix& vectors) { return explained_variance(scores, vectors).back(); };
  const VectorBatch projected = published.project(history.view());
  return {
      held(product(scores, loadings_of(learned_axes, *learner.scales()))) - held(Matrix(projected.view())),
      false, mean_of(projected.residual)};
}

// A fault that fills under half of the history stands over twice as high as the history's mean.
void ModelGain::judge(const Model& published, RowsView latest) {
  is_fresh_fault = mean_of(published.project(some_rows(latest, 64).view()).residual) > 2 * usual_residual;
}

}  // namespace mife
