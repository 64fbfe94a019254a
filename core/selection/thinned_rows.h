#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/rows/rows.h"
#include "core/selection/label.h"

namespace mife {

// A bounded sample that keeps the rows' order and even spacing: every row, then every second, and so on.
class ThinnedRows {
 public:
  static constexpr std::size_t capacity = 8192;

  explicit ThinnedRows(std::size_t tags) : rows_{.tags = tags} {}

  void add(std::span<const double> row, const Label& label) {
    if (seen_++ % step_ != 0) return;
    rows_.append(row);
    labels_.push_back(label);
    if (labels_.size() < capacity) return;
    for (std::size_t kept = 1; kept < capacity / 2; ++kept) {
      std::ranges::copy(rows().row(2 * kept), &rows_.values[kept * rows_.tags]);
      labels_[kept] = std::move(labels_[2 * kept]);
    }
    rows_.values.resize(capacity / 2 * rows_.tags);
    labels_.resize(capacity / 2);
    step_ *= 2;
  }

  RowsView rows() const { return rows_.view(); }
  const std::vector<Label>& labels() const { return labels_; }
  std::size_t step() const { return step_; }

 private:
  RowBatch rows_;
  std::vector<Label> labels_;
  std::uint64_t seen_ = 0;
  std::size_t step_ = 1;
};

}  // namespace mife
