// Dead times: a tag may tell most about the label some rows after it was measured.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/rows/rows.h"
#include "core/selection/coded_table.h"

namespace mife {

// Each tag's delay, from 0 to `max_delay` rows, at which it has the most MI with the label. It is 0 if
// chance could give that much. The table holds every row in time order, and the label is `no_bin` in
// those that have none. All delays are scored on the same labels: those from row `max_delay` on.
// Throws TooFewRows.
std::vector<std::size_t> find_delays(const CodedTable& every_row, const Variable& label,
                                     std::size_t max_delay, const Parallel& parallel);

// Moves each tag's values down by its delay, batch after batch. Its first rows become missing.
class DelayLine {
 public:
  explicit DelayLine(std::span<const std::size_t> delays);

  void apply(RowBatch& batch);

 private:
  std::vector<std::vector<double>> rings_;
  std::size_t rows_ = 0;
};

}  // namespace mife
