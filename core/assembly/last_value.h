#pragma once

#include <algorithm>
#include <cmath>

#include "core/assembly/open_rows.h"
#include "core/assembly/times.h"
#include "core/rows/rows.h"

namespace mife {

inline bool is_same_value(double one, double other) {
  return one == other || (!std::isfinite(one) && !std::isfinite(other));
}

// Whether a time has moved on about as a clock would. A backlog comes faster.
inline bool keeps_pace(std::int64_t moved_ns, std::int64_t elapsed_ns) {
  constexpr std::int64_t most = 3;
  return moved_ns / most <= elapsed_ns && moved_ns >= elapsed_ns / most;
}

// What a tag holds in the row that is being made, and how it has been coming.
struct LastValue {
  enum class Arrival : std::uint8_t { none, timely, late };

  double value = missing;
  std::int64_t time_ns = no_time;
  std::uint32_t source = 0;
  Arrival arrival = Arrival::none;  // `late` once its readings keep missing their rows at a clock's pace.
  std::int64_t interval_ns = 0;     // Between its last two readings.
  std::int64_t scan_ns = 0;         // The last interval that was like the one before it.
  // The time of the first of its readings in its last late message, and when that came.
  std::int64_t late_ns = no_time;
  std::int64_t late_elapsed = 0;
  std::uint8_t regular_scans = 0;  // In a row. Once they are enough, or a value is repeated, it stays so.
  bool has_rested = false;         // Some interval was unlike the one before it.

  static constexpr std::uint8_t enough_scans = 8;

  static bool is_like(std::int64_t interval, std::int64_t usual) {
    return interval > 0 && std::abs(interval - usual) <= usual / 4;
  }

  // For its first reading in a row. Returns whether that repeats an unchanged value on schedule.
  bool take(const OpenRows::Reading& reading) {
    const std::int64_t interval = time_ns == no_time ? 0 : reading.time_ns - time_ns;
    const bool is_regular = is_like(interval, interval_ns);
    const bool is_polled = is_regular && reading.value == value;
    if (regular_scans < enough_scans) {
      has_rested = has_rested || (!is_regular && interval_ns > 0);
      regular_scans = is_polled ? enough_scans : is_regular ? regular_scans + 1 : 0;
    }
    interval_ns = interval;
    if (is_regular) scan_ns = interval;
    set(reading);
    return is_polled;
  }

  void set(const OpenRows::Reading& reading) {
    value = reading.value;
    time_ns = reading.time_ns;
    source = reading.source;
  }

  // A batch that is late in part shows that the tag's next will be too.
  void note_timely(std::int64_t elapsed) {
    if (late_ns != no_time && elapsed == late_elapsed) return;
    arrival = Arrival::timely;
    late_ns = no_time;
  }

  void note_late(std::int64_t its_time_ns, std::int64_t elapsed) {
    if (late_ns != no_time && elapsed == late_elapsed) return;
    if (late_ns != no_time && keeps_pace(its_time_ns - late_ns, elapsed - late_elapsed))
      arrival = Arrival::late;
    late_ns = its_time_ns;
    late_elapsed = elapsed;
  }

  // A source that polls at this interval would have sent it by then. Some of its tags may come only on
  // change.
  bool is_overdue(std::int64_t poll_ns, std::int64_t row_end_ns) const {
    const std::int64_t interval = std::max(poll_ns, scan_ns);
    return poll_ns > 0 && row_end_ns - time_ns > interval + (interval / 2) &&
           (regular_scans == enough_scans || (!has_rested && is_like(interval_ns, poll_ns)));
  }

  void store(Fields& field) {
    field(1, value)(2, time_ns)(3, source)(4, arrival)(5, interval_ns)(6, scan_ns);
    field(7, late_ns)(8, late_elapsed)(9, regular_scans)(10, has_rested);
  }
};

}  // namespace mife
