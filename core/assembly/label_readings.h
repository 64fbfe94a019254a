#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

// Tells a label that is a state, which holds until its next reading, from one that is measured now and
// then, such as a lab value, which says nothing about the rows between its readings.
class LabelReadings {
 public:
  void add(double value) {
    if (!std::isfinite(value)) return;
    ++readings_;
    repeats_ += value == last_ ? 1 : 0;
    last_ = value;
    if (is_measured_ || std::ranges::find(states_, value) != states_.end()) return;
    states_.push_back(value);
    is_measured_ = std::trunc(value) != value || states_.size() > max_states;
  }

  // A few whole numbers that are sent when they change. A gateway that reconnects repeats one now and then.
  bool is_state() const { return !is_measured_ && (repeats_ < 3 || 20 * repeats_ < readings_); }

  void store(Fields& field) { field(1, readings_)(2, repeats_)(3, last_)(4, states_)(5, is_measured_); }

 private:
  static constexpr std::size_t max_states = 16;

  std::uint64_t readings_ = 0;
  std::uint64_t repeats_ = 0;
  double last_ = missing;
  std::vector<double> states_;
  bool is_measured_ = false;
};

}  // namespace mife
