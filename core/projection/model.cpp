#include "core/projection/model.h"

#include <algorithm>

#include "core/linalg/product.h"

namespace mife {

Matrix loadings_of(const Matrix& axes, const ScoreTable& scales) {
  Matrix loadings(axes.transposed());
  for (std::size_t tag = 0; tag < scales.tags(); ++tag) {
    if (!scales.of(tag).varies()) std::ranges::fill(loadings.row(tag), 0.0F);
  }
  return loadings;
}

Model::Model(std::shared_ptr<const ScoreTable> scales, const Matrix& axes, const Matrix& usual)
    : scales_(std::move(scales)),
      loadings_(loadings_of(axes, *scales_)),
      residual_(usual, product(usual, loadings_)) {}

VectorBatch Model::project(RowsView rows, const Parallel& parallel) const {
  constexpr std::size_t rows_per_block = 24;  // Few enough for the first cache, and whole register blocks.
  constexpr std::size_t cells_per_job = 1U << 18U;
  const std::size_t rows_per_job = round_up(divide_up(cells_per_job, rows.tags), rows_per_block);
  VectorBatch batch{.width = width(),
                    .values = std::vector<float>(rows.size() * width()),
                    .coverage = std::vector<float>(rows.size()),
                    .residual = std::vector<float>(rows.size())};
  parallel.for_each(divide_up(rows.size(), rows_per_job), [&](std::size_t job) {
    const std::size_t end = std::min(rows.size(), (job + 1) * rows_per_job);
    Matrix scores(0, tags());
    for (std::size_t first = job * rows_per_job; first < end; first += rows_per_block) {
      const std::size_t count = std::min(rows_per_block, end - first);
      scores.resize_rows(count);
      scales_->score(rows.slice(first, count), scores, 0);
      const Matrix vectors = product(scores, loadings_);
      for (std::size_t row = 0; row < count; ++row) {
        std::ranges::copy(vectors.row(row), &batch.values[(first + row) * width()]);
      }
      residual_.assess(vectors, scores, &batch.residual[first], &batch.coverage[first]);
    }
  });
  return batch;
}

}  // namespace mife
