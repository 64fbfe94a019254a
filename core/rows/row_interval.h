#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// The usual time from one row to the next. Rows without times count as one a second.
class RowInterval {
 public:
  static constexpr std::size_t rows = 9;

  std::chrono::nanoseconds get() const { return interval_; }

  // Nothing if no times have shown it. Arrivals show it only at a plant's pace, and not at that of a replay.
  std::optional<std::chrono::nanoseconds> measured() const {
    const bool is_known = is_measured_ && (has_own_times_ || interval_ >= std::chrono::milliseconds(100));
    return is_known ? std::optional(interval_) : std::nullopt;
  }

  // It keeps the first few times after each `review`.
  void observe(std::span<const std::int64_t> time_ns, bool are_own = true) {
    has_own_times_ = are_own;
    for (const std::int64_t time : time_ns.first(std::min(time_ns.size(), rows - times_.size())))
      times_.push_back(time);
  }

  // Before the first window closes, any times will do.
  void guess() {
    const auto step = median();
    is_measured_ = step.has_value();
    interval_ = step.value_or(std::chrono::seconds(1));
  }

  // Jitter must not change the windows, so it follows only a clear change of pace.
  void review() {
    if (times_.size() < rows) return;
    const auto step = median();
    const std::chrono::nanoseconds latest = step.value_or(interval_);
    is_measured_ = is_measured_ || step.has_value();
    if (!is_known_ || latest / 2 > interval_ || latest < interval_ / 2) interval_ = latest;
    is_known_ = true;
    times_.clear();
  }

  void store(Fields& field) {
    field(1, interval_)(2, times_)(3, is_known_)(4, is_measured_)(5, has_own_times_);
    Fields::require(interval_.count() > 0 && times_.size() <= rows);
  }

 private:
  std::optional<std::chrono::nanoseconds> median() const {
    constexpr std::uint64_t longest_ns = std::uint64_t{1} << 60U;
    std::vector<std::uint64_t> steps;
    for (std::size_t row = 1; row < times_.size(); ++row) {
      // A clock that is coarser than the rows says nothing about their pace.
      if (times_[row] == times_[row - 1]) return std::nullopt;
      if (times_[row] > times_[row - 1])
        steps.push_back(static_cast<std::uint64_t>(times_[row]) - times_[row - 1]);
    }
    if (steps.empty()) return std::nullopt;
    std::ranges::sort(steps);
    return std::chrono::nanoseconds(std::min(longest_ns, steps[steps.size() / 2]));
  }

  std::chrono::nanoseconds interval_ = std::chrono::seconds(1);
  std::vector<std::int64_t> times_;
  bool is_known_ = false;
  bool is_measured_ = false;
  bool has_own_times_ = true;
};

}  // namespace mife
