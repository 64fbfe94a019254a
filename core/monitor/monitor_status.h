#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/monitor/alarm.h"

namespace mife {

struct MonitorStatus {
  bool is_on = false;
  std::size_t watched_tags = 0;     // 0 until there is a limit.
  std::uint64_t normal_rows = 0;    // That the limit stands for.
  std::optional<double> score;      // Of the last row.
  std::uint64_t alarms = 0;         // All that were ever raised.
  std::optional<Alarm> last_alarm;  // Without its traces.

  bool is_in_alarm() const { return last_alarm && last_alarm->state == Alarm::State::active; }
};

}  // namespace mife
