#include "core/selection/delays.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/selection/label.h"
#include "core/support/too_few_rows.h"

namespace mife {
namespace {

struct BestDelay {
  std::size_t rows = 0;
  double bits = -1;
  Contingency table{0, 0};
};

void require_room_for_delay(const Variable& label, std::size_t max_delay) {
  const std::size_t rows = label.codes.size();
  if (max_delay > rows / 2) {
    throw TooFewRows(fmt::format("too few rows for a delay of {} rows. It has {}, which allow at most {}",
                                 max_delay, rows, rows / 2));
  }
  const auto later = std::span(label.codes).subspan(max_delay);
  const std::size_t labelled = later.size() - std::ranges::count(later, no_bin);
  if (labelled < least_labelled_rows) {
    throw TooFewRows(fmt::format("too few rows. It has {} with a label after the first {}, and this needs {}",
                                 labelled, max_delay, least_labelled_rows));
  }
}

}  // namespace

std::vector<std::size_t> find_delays(const CodedTable& every_row, const Variable& label,
                                     std::size_t max_delay, const Parallel& parallel) {
  require_room_for_delay(label, max_delay);
  constexpr std::size_t delays_at_once = 16;
  const auto later = std::span(label.codes).subspan(max_delay);
  std::vector<BestDelay> best(every_row.tags());
  for (std::size_t first = 0; first <= max_delay; first += delays_at_once) {
    std::vector<std::vector<BestDelay>> tried(std::min(delays_at_once, max_delay + 1 - first));
    parallel.for_each(tried.size(), [&](std::size_t job) {
      // Moving the label up is the same as moving all tags down.
      Variable earlier{std::vector<std::uint8_t>(label.codes.size(), no_bin), label.values};
      std::ranges::copy(later, &earlier.codes[max_delay - first - job]);
      for (Contingency& table : every_row.tables_against(earlier))
        tried[job].push_back({first + job, table.bits() * table.total(), std::move(table)});
    });
    for (std::vector<BestDelay>& of_delay : tried) {
      for (std::size_t tag = 0; tag < best.size(); ++tag) {
        if (of_delay[tag].bits > best[tag].bits) best[tag] = std::move(of_delay[tag]);
      }
    }
  }
  std::vector<std::size_t> delays;
  delays.reserve(best.size());
  for (const BestDelay& one : best)
    delays.push_back(one.table.shows_dependence(best.size() * (max_delay + 1)) ? one.rows : 0);
  return delays;
}

DelayLine::DelayLine(std::span<const std::size_t> delays) {
  for (const std::size_t delay : delays) rings_.emplace_back(delay, missing);
}

void DelayLine::apply(RowBatch& batch) {
  const std::size_t rows = batch.size();
  for (std::size_t tag = 0; tag < rings_.size(); ++tag) {
    std::vector<double>& ring = rings_[tag];
    if (ring.empty()) continue;
    for (std::size_t row = 0, slot = rows_ % ring.size(); row < rows; ++row) {
      std::swap(batch.values[(row * batch.tags) + tag], ring[slot]);
      if (++slot == ring.size()) slot = 0;
    }
  }
  rows_ += rows;
}

}  // namespace mife
