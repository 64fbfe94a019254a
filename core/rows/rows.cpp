#include "core/rows/rows.h"

#include <algorithm>

namespace mife {

void RowBatch::insert_columns(std::size_t place, std::size_t count) {
  if (count == 0) return;
  RowBatch wider{.tags = tags + count};
  wider.values.reserve(size() * wider.tags);
  for (std::size_t row = 0; row < size(); ++row) {
    wider.append(view().row(row).first(place));
    wider.values.insert(wider.values.end(), count, missing);
    wider.append(view().row(row).subspan(place));
  }
  tags = wider.tags;
  values = std::move(wider.values);
}

RowBatch some_rows(RowsView rows, std::size_t most) {
  const std::size_t count = std::min(most, rows.size());
  RowBatch some{.tags = rows.tags};
  some.values.reserve(count * rows.tags);
  for (std::size_t i = 0; i < count; ++i) some.append(rows.row(i * rows.size() / count));
  return some;
}

}  // namespace mife
