#pragma once

#include <string>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

struct TableChunk {
  RowBatch rows;
  std::vector<std::string> labels;  // One per row, or none at all.
};

}  // namespace mife
