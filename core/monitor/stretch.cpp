#include "core/monitor/stretch.h"

#include <algorithm>
#include <cmath>

namespace mife {

Stretch::Stretch(RowsView rows, std::size_t count, std::uint64_t first_row)
    : first_row_(first_row), origins_(rows.tags) {
  constexpr double furthest = 1e38;
  const std::size_t kept = std::min(rows.size(), count + Regression::lags);
  rows = rows.slice(rows.size() - kept, kept);
  // The value nearest to 0, so that a wild one costs the others none of their digits.
  std::ranges::fill(origins_, HUGE_VAL);
  for (std::size_t row = 0; row < kept; ++row) {
    const auto values = rows.row(row);
    std::ranges::transform(values, origins_, origins_.begin(), [](double value, double origin) {
      return std::abs(value) < std::abs(origin) ? value : origin;
    });
  }
  offsets_.assign((count + Regression::lags) * rows.tags, static_cast<float>(missing));
  float* offsets = offsets_.data() + (offsets_.size() - rows.values.size());
  for (std::size_t row = 0; row < kept; ++row, offsets += rows.tags) {
    const auto values = rows.row(row);
    for (std::size_t tag = 0; tag < values.size(); ++tag) {
      const double apart = values[tag] - origins_[tag];
      offsets[tag] = static_cast<float>(std::abs(apart) < furthest ? apart : missing);
    }
  }
}

RowBatch Stretch::rows(std::size_t tags) const {
  RowBatch rows{.tags = tags, .values = std::vector<double>((size() + Regression::lags) * tags, missing)};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t tag = 0; tag < std::min(tags, origins_.size()); ++tag)
      rows.values[(row * tags) + tag] = origins_[tag] + offsets_[(row * origins_.size()) + tag];
  }
  return rows;
}

void Stretch::append_values(std::size_t tag, std::vector<double>& values) const {
  const std::size_t tags = origins_.size();
  for (std::size_t place = (Regression::lags * tags) + tag; tag < tags && place < offsets_.size();
       place += tags)
    values.push_back(origins_[tag] + offsets_[place]);
}

void Stretch::store(Fields& field) {
  field(1, first_row_)(2, origins_)(3, offsets_);
  Fields::require(!origins_.empty() && offsets_.size() % origins_.size() == 0 &&
                  size() - 1 < Block::most_rows);
}

}  // namespace mife
