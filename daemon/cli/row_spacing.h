#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mife {

// What a table's times say about its order and its period.
class RowSpacing {
 public:
  void add(std::span<const std::int64_t> times_ns) {
    constexpr std::size_t max_steps = 100'000;
    for (const std::int64_t time_ns : times_ns) {
      ++rows_;
      if (last_ns_ && time_ns < *last_ns_) ++steps_back_;
      if (last_ns_ && time_ns == *last_ns_) ++repeats_;
      if (last_ns_ && time_ns > *last_ns_ && steps_s_.size() < max_steps) {
        // Unsigned, since times centuries apart overflow a signed difference.
        const auto step_ns = static_cast<std::uint64_t>(time_ns) - static_cast<std::uint64_t>(*last_ns_);
        steps_s_.push_back(static_cast<double>(step_ns) / 1e9);
      }
      last_ns_ = time_ns;
    }
  }

  // The end of summer time, or a clock that is set, is no disorder.
  bool is_in_order() const { return steps_back_ <= 1 + (rows_ / 100); }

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
  std::uint64_t rows_ = 0;
  std::uint64_t steps_back_ = 0;
  std::uint64_t repeats_ = 0;
};

}  // namespace mife
