#pragma once

#include <cstddef>
#include <vector>

#include "core/linalg/matrix.h"

namespace mife {

// A picture of a matrix of dependence, whose tags are ordered so that groups show as blocks.
struct DependenceMap {
  std::vector<std::size_t> order;
  Matrix cells;  // Mean strengths from 0 to 1. Cell i of n starts at place i * tags / n of the order.

  static DependenceMap of(const Matrix& matrix, std::size_t most_cells);
};

}  // namespace mife
