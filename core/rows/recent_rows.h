#pragma once

#include <algorithm>
#include <cstddef>

#include "core/rows/rows.h"

namespace mife {

// The latest rows, with the residuals that were published for them, in no particular order.
class RecentRows {
 public:
  static constexpr std::size_t capacity = 128;

  void take(RowsView rows, std::span<const float> residuals) {
    if (rows.tags != rows_.tags) *this = {};
    rows_.tags = rows.tags;
    for (std::size_t row = rows.size() - std::min(rows.size(), capacity); row < rows.size(); ++row) {
      rows_.values.resize(std::max(rows_.values.size(), (next_ + 1) * rows.tags));
      std::ranges::copy(rows.row(row), &rows_.values[next_ * rows.tags]);
      residuals_.resize(rows_.size());
      residuals_[next_] = residuals[row];
      next_ = (next_ + 1) % capacity;
    }
  }

  RowsView rows() const { return rows_.view(); }
  std::span<const float> residuals() const { return residuals_; }

 private:
  RowBatch rows_;
  std::vector<float> residuals_;
  std::size_t next_ = 0;
};

}  // namespace mife
