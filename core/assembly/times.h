// What the sources' times say about themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/support/fields.h"

namespace mife {

inline constexpr std::int64_t no_time = INT64_MIN;
inline constexpr std::int64_t ns_per_second = 1'000'000'000;
// Further behind the others than this, a time is no backlog but a wrong clock or a wrong unit.
inline constexpr std::int64_t wrong_clock_ns = ns_per_second * 86'400 * 365 * 20;

// A second, a millisecond or a microsecond, if this time in 1970 is a recent one in that unit.
std::optional<std::int64_t> likely_unit_ns(std::int64_t time_ns, std::int64_t now_ns);

struct TagTime {
  std::uint32_t column = 0;
  std::int64_t time_ns = 0;
  bool is_arrival = false;  // Messages that were queued arrive faster than they were made.

  void store(Fields& field) { field(1, column)(2, time_ns)(3, is_arrival); }
  auto operator<=>(const TagTime&) const = default;
};

// The nearest interval that people set, if it lies within the jitter.
std::int64_t rounded_interval(std::int64_t interval_ns, std::int64_t jitter_ns);

// The round interval at which the faster tags come.
struct ScanPace {
  std::int64_t period_ns = ns_per_second;
  bool is_known = false;      // Some tag has come five times at it.
  std::int64_t early_ns = 0;  // Rows begin this long before their times, if scans jitter across those.

  static ScanPace of(std::vector<TagTime> times);
};

}  // namespace mife
