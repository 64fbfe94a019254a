#include "core/rows/sorted_values.h"

#include <hwy/cache_control.h>

#include <array>
#include <cmath>

#include "core/support/aligned_vector.h"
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

void each_sorted_column(RowsView rows, const Parallel& parallel, const SortedColumnSink& take) {
  constexpr std::size_t together = cache_line_bytes / sizeof(double);
  constexpr std::size_t job_tags = 8 * together;
  const std::size_t count = rows.size();
  parallel.for_each(divide_up(rows.tags, job_tags), [&](std::size_t job) {
    std::array<std::vector<double>, together> columns;
    for (std::size_t first = job * job_tags; first < std::min(rows.tags, (job + 1) * job_tags);
         first += together) {
      const std::size_t tags = std::min(together, rows.tags - first);
      for (std::vector<double>& column : columns) column.resize(count);
      for (std::size_t row = 0; row < count; ++row) {
        hwy::Prefetch(&rows.values[(std::min(row + 16, count - 1) * rows.tags) + first + tags - 1]);
        for (std::size_t tag = 0; tag < tags; ++tag) columns[tag][row] = rows.at(row, first + tag);
      }
      for (std::size_t tag = 0; tag < tags; ++tag)
        take(first + tag, columns[tag] = sorted_values(std::move(columns[tag])));
    }
  });
}

}  // namespace mife
