#pragma once

#include <algorithm>
#include <cstddef>

#include "core/rows/rows.h"

namespace mife {

// The latest rows, in no particular order.
class RecentRows {
 public:
  static constexpr std::size_t capacity = 128;

  void take(RowsView rows) {
    if (rows.tags != rows_.tags) *this = {};
    rows_.tags = rows.tags;
    for (std::size_t row = rows.size() - std::min(rows.size(), capacity); row < rows.size(); ++row) {
      rows_.values.resize(std::max(rows_.values.size(), (next_ + 1) * rows.tags));
      std::ranges::copy(rows.row(row), &rows_.values[next_ * rows.tags]);
      next_ = (next_ + 1) % capacity;
    }
  }

  RowsView rows() const { return rows_.view(); }

 private:
  RowBatch rows_;
  std::size_t next_ = 0;
};

}  // namespace mife
