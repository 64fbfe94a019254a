#include "core/assembly/open_rows.h"

#include <algorithm>

namespace mife {

OpenRows::Row& OpenRows::row_at(std::int64_t start_ns, std::int64_t elapsed) {
  const auto [entry, is_new] = rows_.try_emplace(start_ns, start_ns, elapsed);
  if (is_new && entry != rows_.begin())
    entry->second.readings.reserve(std::prev(entry)->second.readings.size());
  entry->second.last_arrival = elapsed;
  return entry->second;
}

OpenRows::Row OpenRows::take_oldest() {
  Row row = std::move(rows_.extract(rows_.begin()).mapped());
  readings_ -= row.readings.size();
  if (row.start_ns >= overdue_up_to_ns_) overdue_up_to_ns_ = INT64_MIN;
  return row;
}

bool OpenRows::oldest_is_due(std::int64_t elapsed, std::int64_t now_ns, const AssemblySettings& settings) {
  constexpr std::size_t readings_per_empty_row = 6;  // What a row's own memory comes to.
  constexpr std::int64_t most_waits = 20;
  const std::int64_t wait = settings.wait.count();
  const std::int64_t period = settings.period.count();
  if (readings_ + (readings_per_empty_row * rows_.size()) > max_readings) return true;
  if (elapsed >= overdue_checked_ + std::max(wait, period)) {
    overdue_checked_ = elapsed;
    for (const auto& [start_ns, row] : rows_) {
      const bool is_past = start_ns + period <= now_ns;
      if (is_past && elapsed - row.first_arrival > (most_waits * wait) + period) overdue_up_to_ns_ = start_ns;
    }
  }
  const Row& row = oldest();
  if (row.start_ns <= overdue_up_to_ns_) return true;
  // A clock that runs ahead must not close rows for which the others have yet to send.
  if (row.start_ns + period + wait > now_ns) return false;
  // The row is over once a later one has a reading, or once its source's clock must have passed its end.
  std::int64_t over = row.last_arrival + (row.start_ns + period - row.readings.back().time_ns);
  if (const auto next = std::next(rows_.begin()); next != rows_.end())
    over = std::min(over, next->second.first_arrival);
  return elapsed >= std::max(over, row.last_arrival) + wait;
}

}  // namespace mife
