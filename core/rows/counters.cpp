#include "core/rows/counters.h"

#include <cmath>

#include "core/rows/tag_pattern.h"

namespace mife {

void CounterRates::find(std::span<const std::string> patterns, std::span<const std::string> columns) {
  for (; columns_seen_ < columns.size(); ++columns_seen_) {
    if (matches_any(patterns, columns[columns_seen_])) counters_.push_back({columns_seen_});
  }
}

void CounterRates::apply(RowBatch& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row, ++rows_seen_) {
    const bool is_timed = rows.has_own_times && !rows.time_ns.empty();
    const double now_s =
        is_timed ? static_cast<double>(rows.time_ns[row]) / 1e9 : static_cast<double>(rows_seen_);
    for (Counter& counter : counters_) {
      double& value = rows.values[(row * rows.tags) + counter.column];
      if (std::isfinite(value)) value = counter.take(value, now_s);
    }
  }
}

double CounterRates::Counter::take(double value, double now_s) {
  const double seconds = now_s - changed_s;
  // A count that stands still may only be scanned slowly. The rate falls once the next step is overdue.
  if (value == count) return seconds > 0 ? std::fmin(rate, step / seconds) : rate;
  const bool has_risen = value > count && seconds > 0;
  step = has_risen ? value - count : 0;
  rate = has_risen ? step / seconds : missing;
  count = value;
  changed_s = now_s;
  return rate;
}

void Totalisers::observe(RowsView window, std::size_t tags) {
  constexpr std::uint64_t falls_of_a_process = 8;
  trends_.resize(tags);
  found_.clear();
  bool any_other_moves = false;
  for (std::size_t tag = 0; tag < tags; ++tag) {
    Trend& trend = trends_[tag];
    for (std::size_t row = 0; row < window.size() && (trend.falls < falls_of_a_process || trend.only_rises());
         ++row) {
      const double value = window.at(row, tag);
      if (!std::isfinite(value)) continue;
      trend.rises += value > trend.last ? 1 : 0;
      trend.falls += value < trend.last ? 1 : 0;
      trend.last = value;
    }
    if (trend.only_rises()) found_.push_back(tag);
    any_other_moves = any_other_moves || (!trend.only_rises() && trend.rises + trend.falls > 0);
  }
  if (!any_other_moves) found_.clear();  // Nothing would be left to project.
}

void Totalisers::hide_in(RowBatch& rows) const {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const std::size_t tag : found_) rows.values[(row * rows.tags) + tag] = missing;
  }
}

}  // namespace mife
