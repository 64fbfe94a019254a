#pragma once

#include <algorithm>
#include <cstdint>

#include "core/support/fields.h"

namespace mife {

// Delay and hysteresis, so that one upset is one alarm.
class AlarmDelay {
 public:
  static constexpr std::uint64_t rows_to_raise = 2;

  // Returns whether this row is in alarm.
  bool take(double score) {
    ++rows_;
    if (!is_on_) {
      streak_ = score > 1 ? streak_ + 1 : 0;
      if (streak_ < rows_to_raise) return false;
      // An alarm that is back so soon had ended too early. A still longer wait would join up regular blips.
      rows_to_end_ = rows_ < 4 * rows_to_end_ ? 8 : 4;
      level_ = score;
      return turn(true);
    }
    // One that hovers near the limit must fall further.
    const bool is_low = score < std::clamp<double>(level_ / 2, 0.65, 0.8);
    streak_ = is_low ? streak_ + 1 : 0;
    if (score > 1) level_ += (score - level_) / 32;
    return streak_ < rows_to_end_ || turn(false);
  }

  bool is_on() const { return is_on_; }
  bool is_quiet() const { return !is_on_ && streak_ == 0; }

  void store(Fields& field) { field(1, is_on_)(2, streak_)(3, rows_)(4, rows_to_end_)(5, level_); }

 private:
  bool turn(bool is_on) {
    streak_ = rows_ = 0;
    return is_on_ = is_on;
  }

  bool is_on_ = false;
  std::uint64_t streak_ = 0;
  std::uint64_t rows_ = 0;  // Since it last turned.
  std::uint64_t rows_to_end_ = 0;
  double level_ = 0;
};

}  // namespace mife
