#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

// A bounded, seeded sample of a stream's rows, in which each window has the share that it has in the
// decayed counts. Until it is full it holds every row.
class HistorySample {
 public:
  struct Pick {
    std::size_t row;   // In the window.
    std::size_t slot;  // In the sample.
  };

  // Taking in a window is two steps, so that a caller can use the sample both before and after.
  struct Draw {
    RowsView window;
    std::vector<Pick> picks;
    std::size_t size = 0;
    double weight = 0;
    std::vector<std::size_t> values_per_tag;  // That are not missing, once the draw is taken.
  };

  HistorySample(std::size_t tags, std::size_t capacity);

  Draw draw(RowsView window, double decay) const;
  void take(const Draw& draw);

  // Instead of both steps, for rows whose last value is a label: takes only those that have one, and keeps
  // the sample in the order in which they came.
  void take_labelled(RowsView window, double decay);

  // One tag's values as they will be once the draw is taken.
  std::vector<double> column_after(const Draw& draw, std::size_t tag) const;

  RowsView rows() const { return rows_.view(); }

  void insert_columns(std::size_t place, std::size_t count);

  // It never lets go of rows that it holds.
  void set_capacity(std::size_t capacity) { capacity_ = std::max(capacity, rows_.size()); }

  void store(Fields& field) { field(1, capacity_)(2, rows_)(3, values_per_tag_)(4, weight_)(5, windows_); }

 private:
  std::vector<std::size_t> values_per_tag_after(const Draw& draw) const;

  std::size_t capacity_;
  RowBatch rows_;
  std::vector<std::size_t> values_per_tag_;  // Missing values are not counted.
  double weight_ = 0;
  std::uint64_t windows_ = 0;
};

}  // namespace mife
