#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/support/fields.h"

namespace mife {

// Raises the limit where the history's sample is too small to show how far normal running goes. It counts
// near misses, which are frequent and are no faults, and keeps them to about ten in `all_rows`.
class Margin {
 public:
  double get() const { return std::exp(log_); }

  // For a stretch of normal running, with its highest score before the margin.
  void take(double peak, std::size_t rows, double all_rows) {
    constexpr double near = 0.5;
    constexpr double step = 0.06;
    // Up to threefold.
    const double most = std::log(std::clamp<double>(all_rows / 30000, 1, 9)) / 2;
    const double rows_per_miss = std::clamp<double>(all_rows / 10, 700, 100000);
    const double misses = peak > near * get() ? 1 : 0;
    log_ = std::clamp(log_ + (step * (misses - (static_cast<double>(rows) / rows_per_miss))), 0.0, most);
  }

  void store(Fields& field) { field(1, log_); }

 private:
  double log_ = 0;
};

}  // namespace mife
