#include "core/projection/anchor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"
#include "core/rows/packed_rows.h"

namespace mife {

Anchor::Anchor(RowsView sample, std::shared_ptr<const ScoreTable> scales, Matrix axes,
               std::shared_ptr<const GapFiller> filler)
    : rows_(some_rows(sample, most_rows)),
      axes_(std::move(axes)),
      settled_scales_(std::move(scales)),
      filler_(std::move(filler)) {
  const std::size_t count = rows_.size();
  std::vector<std::size_t> values(sample.tags);
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = rows().row(i);
    for (std::size_t tag = 0; tag < row.size(); ++tag) values[tag] += std::isfinite(row[tag]) ? 1 : 0;
  }
  for (std::size_t tag = 0; tag < sample.tags; ++tag) {
    if (!settled_scales_->of(tag).varies() || 8 * values[tag] < count) unknown_tags_.push_back(tag);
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
  std::shared_ptr<const ScoreTable> scales = settled_scales_;
  if (learned_scales != settled_scales_) learned_scores_ = learned_scales->score(rows_.view());
  if (learned_scales != settled_scales_ && !unknown_tags_.empty()) {
    auto mixed = std::make_shared<ScoreTable>(*scales);
    for (const std::size_t tag : unknown_tags_) mixed->set(tag, learned_scales->of(tag));
    scales = std::move(mixed);
  }
  if (std::exchange(scales_, scales) != scales) scores_ = scales_->score(rows_.view());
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
  settled_scales_ = grown(settled_scales_, tags);
  follow(settled_scales_);
}

void Anchor::store(Fields& field) {
  field(1, PackedRows{rows_})(2, axes_)(3, unknown_tags_)(4, vectors_)(5, settled_scales_)(6, filler_);
  if (field.is_loading()) follow(settled_scales_);
}

}  // namespace mife
