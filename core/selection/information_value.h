#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/rows/rows.h"
#include "core/selection/label.h"
#include "core/selection/selection.h"
#include "core/selection/slowness.h"
#include "core/selection/thinned_rows.h"
#include "core/support/parallel.h"

namespace mife {

// Information value in one pass and bounded memory. The values do not depend on the rows' order.
//
// For class y and bin b, WoE = ln(P(b|y) / P(b|not y)) and IV = sum over b of (P(b|y) - P(b|not y)) * WoE.
// An empty cell counts as 1. A tag's IV is the mean over the classes, weighted by their size.
class InformationValue {
 public:
  explicit InformationValue(std::size_t tags);

  void add(RowsView rows, std::span<const Label> labels);

  const LabelTally& labels() const { return labels_; }

  // Selects the tags whose IV is strong, highest first.
  Selection select(const LabelTally::Classes& classes, std::size_t bins, RowOrder order = {},
                   const Parallel& parallel = serial) const;

 private:
  struct Summary {
    ValueBuckets values;
    std::vector<std::vector<std::uint32_t>> counts;  // [mark][1 + bucket]. The first counts missing values.
  };

  std::vector<bool> find_spurious(const LabelTally::Classes& classes, std::size_t bins, RowOrder order,
                                  const Parallel& parallel) const;

  LabelTally labels_;
  ThinnedRows in_order_;  // For the test of slowness.
  std::vector<Summary> summaries_;
  std::uint64_t rows_ = 0;
};

}  // namespace mife
