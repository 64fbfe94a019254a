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
    for (std::size_t tag = 0; tag < rows.tags; ++tag)
      origins_[tag] = std::abs(values[tag]) < std::abs(origins_[tag]) ? values[tag] : origins_[tag];
  }
  offsets_.assign((count + Regression::lags) * rows.tags, static_cast<float>(missing));
  auto offset = offsets_.end() - std::ssize(rows.values);
  for (std::size_t row = 0; row < kept; ++row) {
    for (std::size_t tag = 0; tag < rows.tags; ++tag, ++offset) {
      const double apart = rows.at(row, tag) - origins_[tag];
      if (std::abs(apart) < furthest) *offset = static_cast<float>(apart);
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
