#include "core/methods/correlation.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/product.h"
#include "core/scores/score_table.h"

namespace mife {

void pool_correlation(Matrix& correlation, const Moments& before, const Moments& after, RowsView window,
                      double weight, const Parallel& parallel) {
  const std::size_t tags = window.tags;
  const double old_root = std::sqrt(std::max(0.0, 1 - (static_cast<double>(window.size()) / weight)));
  const double new_root = std::sqrt(1 / weight);
  ScoreTable scales(tags);
  std::vector<float> stretch(tags);
  Matrix shift(1, tags);  // The older rows' mean, which is no longer 0, enters as one more row.
  for (std::size_t tag = 0; tag < tags; ++tag) {
    if (after.deviation(tag) == 0) continue;
    scales.set(tag, after.scale(tag));
    if (!before.has_values(tag)) continue;
    stretch[tag] = static_cast<float>(old_root * before.deviation(tag) / after.deviation(tag));
    shift(0, tag) =
        static_cast<float>(old_root * (before.mean(tag) - after.mean(tag)) / after.deviation(tag));
  }
  for (std::size_t tag = 0; tag < tags; ++tag) {
    const auto row = correlation.row(tag);
    for (std::size_t other = 0; other < tags; ++other) row[other] *= stretch[tag] * stretch[other];
  }
  Matrix rows = scales.score(window);
  rows.scale(static_cast<float>(new_root));
  rows.append_rows(shift);
  // Summed apart, or each row's small share would be rounded against the whole past.
  correlation.add(product(rows.transposed(), rows, parallel));
}

}  // namespace mife
