#include "daemon/table/column_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/rows/tag_pattern.h"
#include "proto/names.h"

namespace mife {

ColumnChoice::ColumnChoice(const std::vector<std::string>& names, const std::vector<std::string>& wanted,
                           const std::optional<std::string>& label) {
  const auto column_of = [&names](const std::string& name) -> std::size_t {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw std::invalid_argument("has no tag " + in_quotes(name));
    return found - names.begin();
  };
  std::vector<bool> is_taken(names.size());
  const auto take = [&](std::size_t column) {
    if (is_taken[column]) return;
    is_taken[column] = true;
    tags.push_back(names[column]);
    tag_columns.push_back(column);
  };
  if (label) {
    label_column = column_of(*label);
    is_taken[*label_column] = true;
  }
  for (const std::string& name : wanted) {
    if (!is_pattern(name)) take(column_of(name));
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (wanted.empty() || (!is_taken[column] && matches_any(wanted, names[column]))) take(column);
  }
  if (tags.empty()) throw std::invalid_argument("has no column of numbers to take as a tag");
}

void ColumnChoice::append_row(std::span<const double> row, TableChunk& chunk) const {
  for (const std::size_t column : tag_columns) chunk.rows.values.push_back(row[column]);
  if (label_column) chunk.labels.push_back(fmt::format("{}", row[*label_column]));
}

}  // namespace mife
