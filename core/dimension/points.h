#pragma once

#include <string>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/rows/rows.h"

namespace mife {

// Rows as points in space: each tag spans a length of 1, around its median.
struct Points {
  Matrix rows;
  std::vector<std::string> notes;  // What was left out or filled in.
};

// Leaves out tags that never vary, and what would distort distances: duplicate rows, rows with a far
// outlier, and rows with a missing value. Where most rows have one, it stands at the median instead.
Points points_of(RowsView rows);

}  // namespace mife
