#include "core/rows/sorted_values.h"

#include <hwy/contrib/sort/vqsort.h>

#include <cmath>

namespace mife {

std::vector<double> column_of(RowsView rows, std::size_t tag) {
  std::vector<double> column(rows.size());
  for (std::size_t row = 0; row < column.size(); ++row) column[row] = rows.at(row, tag);
  return column;
}

std::vector<double> sorted_values(std::vector<double> values) {
  static const thread_local hwy::Sorter sorter;
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  // Highway 1.0 reads past the end of the keys, which crashes at the end of mapped memory.
  constexpr std::size_t spare = 256;
  values.reserve(values.size() + spare);
  sorter(values.data(), values.size(), hwy::SortAscending());
  return values;
}

}  // namespace mife
