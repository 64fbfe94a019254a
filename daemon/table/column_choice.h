#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/table/table_chunk.h"

namespace mife {

// Which of some numeric columns are the tags, and which is the label.
struct ColumnChoice {
  std::vector<std::string> tags;
  std::vector<std::size_t> tag_columns;
  std::optional<std::size_t> label_column;

  // Names come first and in their order, then what patterns match. With neither, all. Throws
  // std::invalid_argument.
  ColumnChoice(const std::vector<std::string>& names, const std::vector<std::string>& wanted,
               const std::optional<std::string>& label);

  void append_row(std::span<const double> row, TableChunk& chunk) const;
};

}  // namespace mife
