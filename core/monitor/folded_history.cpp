#include "core/monitor/folded_history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/rows/sorted_values.h"

namespace mife {
namespace {

struct SoundRange {
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;
};

// A stray error code must not set a tag's scale.
SoundRange drop_wild(std::vector<double>& sorted) {
  const std::size_t tail = 1 + (sorted.size() / 200);
  const double low = sorted[tail];
  const double high = sorted[sorted.size() - 1 - tail];
  if (low == high) return {};
  const SoundRange range{low - (5 * (high - low)), high + (5 * (high - low))};
  std::erase_if(sorted, [&](double value) { return value < range.lowest || value > range.highest; });
  return range;
}

TagSpan span_of(const std::vector<double>& sorted) {
  const auto count = static_cast<double>(sorted.size());
  const double median = sorted[sorted.size() / 2];
  double sum = 0;
  double squares = 0;
  for (const double value : sorted) {
    sum += value - median;
    squares += (value - median) * (value - median);
  }
  const double centre = median + (sum / count);
  const double spread = std::sqrt(std::max(0.0, squares - (sum * sum / count)) / count);
  // A tag that has never moved is out as soon as it does.
  const bool has_moved = spread > 1e-12 * std::abs(centre);
  TagSpan span{centre, 1 / (has_moved ? spread : 1e-3 * std::max(std::abs(centre), 1.0))};
  if (!std::isfinite(centre) || !std::isnormal(span.gain)) return {};
  for (std::size_t end = 0; end < span.bends.size(); ++end)
    span.bends[end] = static_cast<float>((sorted[end * (sorted.size() - 1) / 3] - centre) * span.gain);
  return span;
}

float step_of(const std::vector<double>& values, const TagSpan& span, const SoundRange& range) {
  double squares = 0;
  double count = 0;
  for (std::size_t row = 1; row < values.size(); ++row) {
    const auto [low, high] = std::minmax(values[row - 1], values[row]);
    if (row % Block::most_rows == 0 || !(values[row] - values[row - 1] < HUGE_VAL) || low < range.lowest ||
        high > range.highest)
      continue;
    squares += (high - low) * span.gain * (high - low) * span.gain;
    ++count;
  }
  return count > 0 ? static_cast<float>(std::sqrt(squares / count)) : 1;
}

}  // namespace

FoldedHistory FoldedHistory::of(const History& history, std::size_t tags, std::span<const std::size_t> hidden,
                                const Parallel& parallel) {
  constexpr std::size_t least_values = 32;
  const std::vector<History::Entry>& entries = history.entries();
  FoldedHistory folded{std::vector<TagSpan>(tags)};
  std::vector<SoundRange> ranges(tags);
  parallel.for_each(divide_up(tags, group_size), [&](std::size_t group) {
    for (std::size_t tag = group * group_size; tag < std::min(tags, (group + 1) * group_size); ++tag) {
      std::vector<double> values;
      for (const History::Entry& entry : entries) entry.stretch.append_values(tag, values);
      std::vector<double> sorted = sorted_values(values);
      if (sorted.size() < least_values || std::ranges::binary_search(hidden, tag)) continue;
      ranges[tag] = drop_wild(sorted);
      folded.spans[tag] = span_of(sorted);
      folded.spans[tag].step = step_of(values, folded.spans[tag], ranges[tag]);
    }
  });

  // A short history is cut finer, to give even folds.
  const std::size_t part_rows = entries.size() < 2 * folds ? Block::most_rows / 4 : Block::most_rows;
  std::uint64_t next_row = UINT64_MAX;
  const std::vector<bool> is_sampled = history.sample(tags);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Stretch& stretch = entries[index].stretch;
    const bool follows = std::exchange(next_row, stretch.first_row() + stretch.size()) == stretch.first_row();
    RowBatch rows = stretch.rows(tags);
    for (std::size_t first = 0; first < rows.values.size(); first += tags) {
      for (std::size_t tag = 0; tag < tags; ++tag) {
        double& value = rows.values[first + tag];
        if (value < ranges[tag].lowest || value > ranges[tag].highest) value = missing;
      }
    }
    for (std::size_t first = Regression::lags; first < rows.size(); first += part_rows) {
      const std::size_t count = std::min(part_rows, rows.size() - first);
      folded.parts.push_back({block_ending(rows.view().slice(0, first + count), folded.spans, count), index,
                              0, is_sampled[index], entries[index].surprise > 1,
                              first > Regression::lags || follows});
    }
  }
  folded.assign_folds(history);
  return folded;
}

// A state that only one fold had would count as unforeseen, and raise all limits.
void FoldedHistory::assign_folds(const History& history) {
  const auto is_spread = [&](const Part& part) {
    return history.entries()[part.entry].is_spread || !part.is_sampled;
  };
  const std::size_t in_order = parts.size() - std::ranges::count_if(parts, is_spread);
  std::size_t spread = 0;
  std::size_t placed = 0;
  for (Part& part : parts) part.fold = is_spread(part) ? spread++ % folds : placed++ * folds / in_order;
}

}  // namespace mife
