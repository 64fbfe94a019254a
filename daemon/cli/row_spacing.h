#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mife {

inline double seconds_between(std::int64_t from_ns, std::int64_t to_ns) {
  // Unsigned, since times centuries apart overflow a signed difference.
  const auto apart_ns = static_cast<std::uint64_t>(std::max(from_ns, to_ns)) -
                        static_cast<std::uint64_t>(std::min(from_ns, to_ns));
  return static_cast<double>(apart_ns) / (to_ns < from_ns ? -1e9 : 1e9);
}

// What a table's times say about its order and its period.
class RowSpacing {
 public:
  void add(std::span<const std::int64_t> times_ns) {
    constexpr std::size_t max_steps = 100'000;
    for (const std::int64_t time_ns : times_ns) {
      ++rows_;
      const double step_s = last_ns_ ? seconds_between(*last_ns_, time_ns) : 0;
      (step_s < 0 ? back_s_ : forward_s_) += std::abs(step_s);
      if (step_s < 0) ++steps_back_;
      if (last_ns_ == time_ns) ++repeats_;
      if (step_s > 0 && steps_s_.size() < max_steps) steps_s_.push_back(step_s);
      last_ns_ = time_ns;
    }
  }

  // The end of summer time, or a clock that is set, is no disorder.
  bool is_in_order() const { return steps_back_ <= 1 + (rows_ / 100); }

  // Oldest or newest first. Sorting by class sends the times back seldom, but far.
  bool is_time_series() const { return 10 * std::min(forward_s_, back_s_) < std::max(forward_s_, back_s_); }

  // The share of steps that are not near a whole number of periods.
  double uneven_share(std::chrono::duration<double> period) const {
    const auto uneven = std::ranges::count_if(steps_s_, [&](double step_s) {
      const double periods = step_s / period.count();
      return std::abs(periods - std::max(1.0, std::round(periods))) > 0.25;
    });
    return static_cast<double>(uneven) / static_cast<double>(steps_s_.size());
  }

  // The median step. Unset if there are no times, or they are too coarse to tell the rows apart.
  std::optional<std::chrono::duration<double>> period() const {
    if (steps_s_.empty() || repeats_ > rows_ / 10) return std::nullopt;
    std::vector<double> steps = steps_s_;
    const auto middle = steps.begin() + (std::ssize(steps) / 2);
    std::ranges::nth_element(steps, middle);
    return std::chrono::duration<double>(*middle);
  }

 private:
  std::optional<std::int64_t> last_ns_;
  std::vector<double> steps_s_;
  double forward_s_ = 0;
  double back_s_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t steps_back_ = 0;
  std::uint64_t repeats_ = 0;
};

}  // namespace mife
