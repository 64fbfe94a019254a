#pragma once

#include <cstdint>
#include <vector>

#include "core/monitor/block.h"

namespace mife {

// Up to a block of consecutive rows, after their lags. They are floats, counted from a value of their own.
class Stretch {
 public:
  Stretch() = default;
  // The last `count` of the rows. Lags that these lack are missing.
  Stretch(RowsView rows, std::size_t count, std::uint64_t first_row);

  std::uint64_t first_row() const { return first_row_; }
  std::size_t size() const { return (offsets_.size() / origins_.size()) - Regression::lags; }

  // With the lags. Tags that it does not have are missing.
  RowBatch rows(std::size_t tags) const;
  void append_values(std::size_t tag, std::vector<double>& values) const;

  void store(Fields& field);

 private:
  std::uint64_t first_row_ = 0;
  std::vector<double> origins_;
  std::vector<float> offsets_;
};

}  // namespace mife
