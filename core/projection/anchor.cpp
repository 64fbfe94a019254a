#include "core/projection/anchor.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"
#include "core/rows/sorted_values.h"

namespace mife {
namespace {

double sum_of_squares(const Matrix& matrix) {
  const std::vector<float> squares = column_squares(matrix);
  return std::accumulate(squares.begin(), squares.end(), 0.0);
}

}  // namespace

Anchor::Anchor(RowsView sample, std::shared_ptr<const ScoreTable> scales, Matrix axes)
    : rows_{.tags = sample.tags}, axes_(std::move(axes)), settled_scales_(std::move(scales)) {
  const std::size_t count = std::min(most_rows, sample.size());
  for (std::size_t i = 0; i < count; ++i) rows_.append(sample.row(i * sample.size() / count));
  for (std::size_t tag = 0; tag < sample.tags; ++tag) {
    const std::size_t values = std::ranges::count_if(column_of(rows_.view(), tag),
                                                     [](double value) { return std::isfinite(value); });
    if (!settled_scales_->of(tag).varies() || 8 * values < count) unknown_tags_.push_back(tag);
  }
  follow(settled_scales_);
  vectors_ = product(scores_, loadings_of(axes_, *scales_));
}

Anchor::Alignment Anchor::align(const Matrix& axes, const std::shared_ptr<const ScoreTable>& learned_scales) {
  if (learned_scales != learned_scales_) follow(learned_scales);
  const Matrix vectors = product(scores_, loadings_of(axes, *scales_));
  const Matrix rotation = best_rotation(vectors, axes);
  const double drift = drift_of(rotation, vectors);
  Alignment alignment{product(rotation.transposed(), axes), drift, drift};
  if (learned_scales_ != settled_scales_) {
    alignment.learned_drift =
        drift_of(rotation, product(learned_scores_, loadings_of(axes, *learned_scales_)));
  }
  return alignment;
}

void Anchor::follow(const std::shared_ptr<const ScoreTable>& learned_scales) {
  learned_scales_ = learned_scales;
  auto scales = std::make_shared<ScoreTable>(*settled_scales_);
  for (const std::size_t tag : unknown_tags_) scales->set(tag, learned_scales->of(tag));
  scales_ = std::move(scales);
  scores_ = scales_->score(rows_.view());
  learned_scores_ = learned_scales_->score(rows_.view());
}

// The axes count for as much as one row. That decides the directions in which the rows do not vary.
Matrix Anchor::best_rotation(const Matrix& vectors, const Matrix& axes) const {
  Matrix agreement = product(vectors.transposed(), vectors_);
  add_product(axes, axes_.transposed(), agreement);
  return nearest_rotation(agreement);
}

double Anchor::drift_of(const Matrix& rotation, const Matrix& vectors) const {
  Matrix movement = vectors_;
  movement.scale(-1);
  add_product(vectors, rotation, movement);
  return std::sqrt(sum_of_squares(movement) / std::max(sum_of_squares(vectors_), 1e-12));
}

void Anchor::grow(std::size_t tags) {
  for (std::size_t tag = rows_.tags; tag < tags; ++tag) unknown_tags_.push_back(tag);
  rows_.insert_columns(rows_.tags, tags - rows_.tags);
  axes_.widen(tags);
  auto scales = std::make_shared<ScoreTable>(*settled_scales_);
  scales->grow(tags);
  settled_scales_ = std::move(scales);
  follow(settled_scales_);
}

void Anchor::persist(Archive& archive) {
  archive(rows_, axes_, unknown_tags_, vectors_);
  archive.maybe(settled_scales_, std::make_shared<ScoreTable>);
  if (archive.is_loading()) follow(settled_scales_);
}

}  // namespace mife
