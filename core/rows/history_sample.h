#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rows/packed_rows.h"

namespace mife {

// A bounded, seeded sample of a stream's rows, in which each window's share is its weight, which
// decays. Until it is full it holds every row.
class HistorySample {
 public:
  struct Pick {
    std::size_t row;   // In the window.
    std::size_t slot;  // In the sample.
  };

  // Which of a window's rows go where.
  struct Draw {
    RowsView window;
    std::vector<Pick> picks;
    std::size_t size = 0;
    double weight = 0;
  };

  HistorySample(std::size_t tags, std::size_t capacity);

  Draw draw(RowsView window, double decay) const;
  void take(const Draw& draw);

  // Instead of both steps, for rows whose last value is a label: takes only those that have one, and keeps
  // the sample in the order in which they came.
  void take_labelled(RowsView window, double decay);

  RowsView rows() const { return rows_.view(); }
  std::size_t room() const { return capacity_ - rows_.size(); }
  std::span<const std::size_t> values_per_tag() const { return values_per_tag_; }

  // Rounds each value of a draw that was taken to a float, if that moves it by less than its tag's tolerance.
  // It is then stored in half the room.
  void round_within(const Draw& draw, std::span<const double> tolerances);

  void insert_columns(std::size_t place, std::size_t count);

  // It never lets go of rows that it holds.
  void set_capacity(std::size_t capacity) { capacity_ = std::max(capacity, rows_.size()); }

  void store(Fields& field) {
    field(1, capacity_)(2, PackedRows{rows_})(3, values_per_tag_)(4, weight_)(5, windows_);
  }

 private:
  std::size_t capacity_;
  RowBatch rows_;
  std::vector<std::size_t> values_per_tag_;  // Missing values are not counted.
  double weight_ = 0;
  std::uint64_t windows_ = 0;
};

}  // namespace mife
