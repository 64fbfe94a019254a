#include "core/rows/sorted_values.h"

#include <cmath>

#include "core/support/vector_sort.h"

namespace mife {

std::vector<double> column_of(RowsView rows, std::size_t tag) {
  std::vector<double> column(rows.size());
  for (std::size_t row = 0; row < column.size(); ++row) column[row] = rows.at(row, tag);
  return column;
}

std::vector<double> sorted_values(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  vector_sort(values);
  return values;
}

}  // namespace mife
