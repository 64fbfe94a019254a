#pragma once

#include <cmath>

#include "core/linalg/product.h"
#include "core/methods/moments.h"
#include "core/methods/projection_method.h"
#include "core/scores/score_table.h"

namespace mife {

// `pca`: z-scores, on the axes of their mean products. A missing value stands at its tag's mean.
class PcaMethod : public ProjectionMethod {
 public:
  using ProjectionMethod::ProjectionMethod;

  // The older rows are restated in the scales that now hold.
  void add(const HistorySample::Draw& draw, double decay) override {
    const Moments before = moments_;
    moments_.add(draw.window, decay);
    const std::size_t tags = draw.window.tags;
    const double old_root =
        std::sqrt(std::max(0.0, 1 - (static_cast<double>(draw.window.size()) / draw.weight)));
    ScoreTable scales(tags);
    std::vector<float> stretch(tags);
    Matrix shift(1, tags);  // The older rows' mean, which is no longer 0, enters as one more row.
    for (std::size_t tag = 0; tag < tags; ++tag) {
      const double deviation = moments_.deviation(tag);
      if (deviation == 0) continue;
      scales.set(tag, moments_.scale(tag));
      if (!before.has_values(tag)) continue;
      stretch[tag] = static_cast<float>(old_root * before.deviation(tag) / deviation);
      shift(0, tag) = static_cast<float>(old_root * (before.mean(tag) - moments_.mean(tag)) / deviation);
    }
    for (std::size_t tag = 0; tag < tags; ++tag) {
      const auto row = correlation_.row(tag);
      for (std::size_t other = 0; other < tags; ++other) row[other] *= stretch[tag] * stretch[other];
    }
    Matrix rows = scales.score(draw.window);
    rows.scale(static_cast<float>(std::sqrt(1 / draw.weight)));
    rows.append_rows(shift);
    // Summed apart, or each row's small share would be rounded against the whole past.
    correlation_.add(product(rows.transposed(), rows, parallel()));
  }
  std::vector<TagScale> fit(RowsView /*sample*/) override { return moments_.scales(); }

  const Matrix& matrix() const override { return correlation_; }
  void grow(std::size_t tags) override {
    moments_.grow(tags);
    correlation_.widen(tags);
    correlation_.resize_rows(tags);
  }
  void store(Fields& field) override {
    ProjectionMethod::store(field);
    field(3, moments_)(4, correlation_);
  }

 private:
  Moments moments_;
  Matrix correlation_;
};

}  // namespace mife
