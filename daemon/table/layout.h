#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "daemon/table/columns.h"
#include "daemon/table/dialect.h"

namespace mife {

// Where a table's header and rows are, and what each column holds.
struct Layout {
  Dialect dialect{};
  std::optional<std::size_t> header;  // These two are places among the lines given.
  std::size_t first_row = 0;
  Columns columns;
};

// From a table's first lines that are not blank. Throws std::invalid_argument.
Layout detect_layout(std::span<const std::string> lines, const TableOptions& options);

}  // namespace mife
