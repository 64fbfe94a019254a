#include "core/rows/history_sample.h"

#include <cfloat>
#include <cmath>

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
  return draw;
}

void HistorySample::take(const Draw& draw) {
  const std::size_t tags = rows_.tags;
  rows_.values.reserve(capacity_ * tags);  // Pages cost nothing until they are used, and growing would copy.
  rows_.values.resize(draw.size * tags, missing);
  for (const auto [row, slot] : draw.picks) {
    const std::span<const double> arriving = draw.window.row(row);
    double* const leaving = &rows_.values[slot * tags];
    for (std::size_t tag = 0; tag < tags; ++tag) {
      values_per_tag_[tag] += (std::isfinite(arriving[tag]) ? 1 : 0) - (std::isfinite(leaving[tag]) ? 1 : 0);
      leaving[tag] = arriving[tag];
    }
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
      for (std::size_t tag = 0; tag < rows_.tags; ++tag)
        values_per_tag_[tag] -= std::isfinite(rows().at(slot, tag)) ? 1 : 0;
      ++leaving;
      continue;
    }
    if (kept != slot) std::ranges::copy(rows().row(slot), &rows_.values[kept * rows_.tags]);
    ++kept;
  }
  rows_.values.resize(kept * rows_.tags);
  for (Pick& pick : drawn.picks) pick.slot = kept++;
  take(drawn);
}

void HistorySample::round_within(const Draw& draw, std::span<const double> tolerances) {
  for (const Pick& pick : draw.picks) {
    for (std::size_t tag = 0; tag < rows_.tags; ++tag) {
      double& value = rows_.values[(pick.slot * rows_.tags) + tag];
      const double rounded = static_cast<float>(std::min<double>(std::max<double>(value, -FLT_MAX), FLT_MAX));
      value = std::abs(rounded - value) < tolerances[tag] ? rounded : value;
    }
  }
}

void HistorySample::insert_columns(std::size_t place, std::size_t count) {
  rows_.insert_columns(place, count);
  values_per_tag_.insert(values_per_tag_.begin() + static_cast<std::ptrdiff_t>(place), count, 0);
}

}  // namespace mife
