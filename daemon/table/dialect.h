#pragma once

#include <span>
#include <string>

#include "daemon/table/table_options.h"

namespace mife {

struct Dialect {
  char separator;
  char decimal_mark;
};

// From a table's first lines. Throws std::invalid_argument where they can be read in two ways.
Dialect detect_dialect(std::span<const std::string> lines, const TableOptions& options);

}  // namespace mife
