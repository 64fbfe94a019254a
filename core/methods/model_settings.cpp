#include "core/methods/model_settings.h"

#include "core/rows/row_interval.h"

namespace mife {

ModelSettings ModelSettings::at_interval(std::chrono::nanoseconds interval) const {
  using std::chrono::days;
  const auto rows_in = [interval](std::chrono::nanoseconds time, std::uint64_t least, std::uint64_t most) {
    return std::min(std::max<std::uint64_t>((time + (interval / 2)) / interval, least), most);
  };
  ModelSettings in_rows = *this;
  if (is_current) {
    if (!is_window_set) in_rows.window = rows_in(std::chrono::hours(1), 60, window);
    if (!memory) in_rows.memory = rows_in(days(30), history_sample_rows, memory_rows());
    if (!memory && !settle) in_rows.settle = rows_in(days(7), 1000, memory_rows());
  }
  // A window outlasts the rows that the interval is taken from.
  if (window_time.count() > 0) in_rows.window = rows_in(window_time, RowInterval::rows + 1, window);
  if (memory_time.count() > 0) in_rows.memory = rows_in(memory_time, 10, memory_rows());
  if (settle_time.count() > 0) in_rows.settle = rows_in(settle_time, 0, settle.value_or(0));
  return in_rows;
}

}  // namespace mife
