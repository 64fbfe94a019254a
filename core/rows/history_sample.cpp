#include "core/rows/history_sample.h"

#include <cmath>

#include "core/rows/sorted_values.h"
#include "core/support/random.h"

namespace mife {

HistorySample::HistorySample(std::size_t tags, std::size_t capacity)
    : capacity_(capacity), rows_{.tags = tags}, values_per_tag_(tags) {}

HistorySample::Draw HistorySample::draw(RowsView window, double decay) const {
  const std::size_t filled = rows_.size();
  const auto arriving = static_cast<double>(window.size());
  Draw draw{.window = window,
            .size = std::min(capacity_, filled + window.size()),
            .weight = (decay * weight_) + arriving};

  Random random(windows_);
  const double fair_share = static_cast<double>(draw.size) * arriving / draw.weight;
  const std::size_t added = draw.size - filled;
  const std::size_t taken = std::clamp(static_cast<std::size_t>(fair_share + random.uniform()), added,
                                       std::min(window.size(), draw.size));
  std::vector<std::size_t> slots;
  if (taken > added) slots = random.choose(taken - added, filled);
  for (std::size_t slot = filled; slot < draw.size; ++slot) slots.push_back(slot);
  const std::vector<std::size_t> rows = random.choose(taken, window.size());
  for (std::size_t i = 0; i < taken; ++i) draw.picks.push_back({rows[i], slots[i]});
  draw.values_per_tag = values_per_tag_after(draw);
  return draw;
}

void HistorySample::take(const Draw& draw) {
  values_per_tag_ = draw.values_per_tag;
  rows_.values.resize(draw.size * rows_.tags);
  for (const auto [row, slot] : draw.picks) {
    std::ranges::copy(draw.window.row(row), &rows_.values[slot * rows_.tags]);
  }
  weight_ = draw.weight;
  ++windows_;
}

void HistorySample::take_labelled(RowsView window, double decay) {
  RowBatch labelled{.tags = window.tags};
  for (std::size_t row = 0; row < window.size(); ++row) {
    if (std::isfinite(window.row(row).back())) labelled.append(window.row(row));
  }
  if (labelled.size() == 0) return;
  Draw drawn = draw(labelled.view(), decay);
  // Both the slots and the rows of the picks rise. The rows that stay close up, and the new ones follow them.
  std::size_t kept = 0;
  auto leaving = drawn.picks.begin();
  for (std::size_t slot = 0; slot < rows_.size(); ++slot) {
    if (leaving != drawn.picks.end() && leaving->slot == slot) {
      ++leaving;
      continue;
    }
    if (kept != slot) std::ranges::copy(rows().row(slot), &rows_.values[kept * rows_.tags]);
    ++kept;
  }
  for (Pick& pick : drawn.picks) pick.slot = kept++;
  take(drawn);
}

std::vector<double> HistorySample::column_after(const Draw& draw, std::size_t tag) const {
  std::vector<double> column = column_of(rows(), tag);
  column.resize(draw.size);
  for (const auto [row, slot] : draw.picks) column[slot] = draw.window.at(row, tag);
  return column;
}

std::vector<std::size_t> HistorySample::values_per_tag_after(const Draw& draw) const {
  std::vector<std::size_t> counts = values_per_tag_;
  for (const auto [row, slot] : draw.picks) {
    const auto arriving = draw.window.row(row);
    for (std::size_t tag = 0; tag < arriving.size(); ++tag)
      counts[tag] += std::isfinite(arriving[tag]) ? 1 : 0;
    if (slot >= rows_.size()) continue;
    const auto leaving = rows().row(slot);
    for (std::size_t tag = 0; tag < leaving.size(); ++tag) counts[tag] -= std::isfinite(leaving[tag]) ? 1 : 0;
  }
  return counts;
}

void HistorySample::insert_columns(std::size_t place, std::size_t count) {
  rows_.insert_columns(place, count);
  values_per_tag_.insert(values_per_tag_.begin() + static_cast<std::ptrdiff_t>(place), count, 0);
}

}  // namespace mife
