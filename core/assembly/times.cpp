#include "core/assembly/times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace mife {
namespace {

bool straddles_edges(const std::vector<TagTime>& times, std::int64_t period_ns) {
  std::array<std::size_t, 10> by_tenth{};
  for (const TagTime& time : times)
    ++by_tenth[(((time.time_ns % period_ns) + period_ns) % period_ns) / (period_ns / 10)];
  const std::size_t rare = times.size() / 50;
  return by_tenth[9] > rare && by_tenth[0] > rare && by_tenth[6] + by_tenth[7] <= rare;
}

}  // namespace

std::int64_t rounded_interval(std::int64_t interval_ns, std::int64_t jitter_ns) {
  constexpr std::int64_t ms = 1'000'000;
  constexpr std::array usual{1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500};
  constexpr std::array on_a_clock{1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 24, 30};
  const auto nearest = [&](const auto& counts, std::int64_t unit_ns) {
    return unit_ns *
           std::ranges::min(counts, {}, [&](int count) { return std::abs((count * unit_ns) - interval_ns); });
  };
  const auto whole = [&](std::int64_t unit_ns) {
    return std::max(unit_ns, (interval_ns + (unit_ns / 2)) / unit_ns * unit_ns);
  };
  for (const std::int64_t round :
       {nearest(on_a_clock, 3600 * ns_per_second), nearest(on_a_clock, 60 * ns_per_second),
        nearest(on_a_clock, ns_per_second), nearest(usual, ms), whole(60 * ns_per_second),
        whole(ns_per_second), whole(100 * ms)}) {
    if (std::abs(round - interval_ns) <= std::clamp(jitter_ns, round / 100, round / 12)) return round;
  }
  return whole(ms);
}

std::optional<std::int64_t> likely_unit_ns(std::int64_t time_ns, std::int64_t now_ns) {
  constexpr std::int64_t day_ns = 86'400 * ns_per_second;
  for (std::int64_t unit_ns = ns_per_second; unit_ns > 1 && now_ns > 2 * wrong_clock_ns; unit_ns /= 1000) {
    if (time_ns > (now_ns - wrong_clock_ns) / unit_ns && time_ns <= (now_ns + day_ns) / unit_ns)
      return unit_ns;
  }
  return std::nullopt;
}

ScanPace ScanPace::of(std::vector<TagTime> times) {
  constexpr std::size_t enough_intervals = 4;
  std::ranges::sort(times);
  // A tag's first time is often that of a birth or of an old change, and off the scan.
  std::vector<std::int64_t> firsts;
  std::vector<std::int64_t> intervals;
  ScanPace pace;
  const auto for_each_interval = [&](const auto& take) {
    for (std::size_t i = 1, of_this_tag = 0; i < times.size(); ++i) {
      if (times[i].column != times[i - 1].column) of_this_tag = 0;
      if (times[i].column != times[i - 1].column || times[i].time_ns == times[i - 1].time_ns) continue;
      const std::int64_t interval = times[i].time_ns - times[i - 1].time_ns;
      take(times[i].is_arrival ? std::max(interval, ns_per_second) : interval, of_this_tag++ == 0);
    }
  };
  for_each_interval(
      [&](std::int64_t interval, bool is_first) { (is_first ? firsts : intervals).push_back(interval); });
  if (intervals.empty()) intervals = std::move(firsts);
  if (intervals.empty()) return pace;
  // The mean of the fastest group that is not rare, since jitter spreads a group to both sides.
  std::ranges::sort(intervals);
  const std::int64_t fast = intervals[intervals.size() / 10];
  const auto first = std::ranges::lower_bound(intervals, fast - (fast / 3));
  const auto last = std::ranges::upper_bound(intervals, fast + (fast / 2));
  pace.period_ns = rounded_interval(
      std::llround(std::accumulate(first, last, 0.0) / static_cast<double>(last - first)), last[-1] - *first);
  std::size_t at_pace = 0;
  for_each_interval([&](std::int64_t interval, bool is_first) {
    at_pace =
        (is_first ? 0 : at_pace) + (interval >= fast - (fast / 3) && interval <= fast + (fast / 2) ? 1 : 0);
    pace.is_known = pace.is_known || at_pace >= enough_intervals;
  });
  if (straddles_edges(times, pace.period_ns)) pace.early_ns = pace.period_ns / 4;
  return pace;
}

}  // namespace mife
