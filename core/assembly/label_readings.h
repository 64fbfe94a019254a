#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

// Tells a label that is a state, which holds until its next reading, from one that is measured now and
// then, such as a lab value, which says nothing about the rows between its readings.
class LabelReadings {
 public:
  void add(std::int64_t time_ns, double value) {
    if (is_complete_ || !std::isfinite(value)) return;
    const bool is_on_time = readings_ > 0 && take_step(time_ns);
    ++readings_;
    on_time_ += is_on_time ? 1 : 0;
    repeats_ += value == last_ ? 1 : 0;
    repeats_on_time_ = repeats_on_time_ || (is_on_time && value == last_);
    last_ = value;
    last_ns_ = time_ns;
    if (is_measured_ || std::ranges::find(states_, value) != states_.end()) return;
    states_.push_back(value);
    is_measured_ = std::trunc(value) != value || states_.size() > max_states;
  }

  // These were all the readings of a file, so meeting them again must not change the verdict.
  void complete() { is_complete_ = true; }

  // A few whole numbers that are sent when they change. A gateway that reconnects repeats one now and then.
  bool is_state() const {
    return !is_measured_ && !is_scheduled() && (repeats_ < 3 || 20 * repeats_ < readings_);
  }

  void store(Fields& field) { field(1, readings_)(2, repeats_)(3, last_)(4, states_)(5, is_measured_); }

 private:
  static constexpr std::size_t max_states = 16;
  static constexpr std::uint64_t least_on_time = 8;

  // True if the step to this time is within a tenth of the step before.
  bool take_step(std::int64_t time_ns) {
    const double before_ns =
        std::exchange(step_ns_, static_cast<double>(time_ns) - static_cast<double>(last_ns_));
    return std::abs(step_ns_ - before_ns) < before_ns / 10;
  }

  // Even steps alone prove nothing, since a timer may switch a state. But that never sends the same again.
  bool is_scheduled() const {
    return is_complete_ && repeats_on_time_ && on_time_ >= least_on_time && 2 * on_time_ > readings_;
  }

  std::uint64_t readings_ = 0;
  std::uint64_t repeats_ = 0;
  double last_ = missing;
  std::vector<double> states_;
  bool is_measured_ = false;

  // These count only for a whole file, so they are not stored.
  std::int64_t last_ns_ = 0;
  double step_ns_ = 0;
  std::uint64_t on_time_ = 0;
  bool repeats_on_time_ = false;
  bool is_complete_ = false;
};

}  // namespace mife
