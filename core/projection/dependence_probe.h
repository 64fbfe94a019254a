#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/rows/rows.h"

namespace mife {

// Tells a running plant from one at rest, by whether any two tags depend on each other in the latest rows.
// The pooled matrix cannot tell: it still remembers the running plant long after a stop.
class DependenceProbe {
 public:
  enum class Verdict : std::uint8_t { too_few_rows, independent, dependent };

  DependenceProbe(std::size_t tags, std::size_t window);

  // `pooled` only suggests which tags to try.
  Verdict observe(RowsView window, const Matrix& pooled);

  // The rows behind the last verdict. A row that repeats the one before it is not among them.
  RowsView rows() const { return rows_.view(); }

 private:
  bool shows_dependence(const std::vector<std::size_t>& tags);
  std::vector<std::size_t> candidates(const Matrix& pooled);

  std::size_t least_rows_;
  RowBatch rows_;
  std::vector<double> previous_row_;
  bool rows_are_spent_ = false;
  std::vector<std::size_t> witnesses_;  // The pair that showed it last time, which nearly always will again.
  std::uint64_t draws_ = 0;
};

}  // namespace mife
