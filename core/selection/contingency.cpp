#include "core/selection/contingency.h"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace mife {
namespace {

double occupied_less_one(const std::vector<double>& sums) {
  return std::max(0.0,
                  static_cast<double>(std::ranges::count_if(sums, [](double sum) { return sum > 0; })) - 1);
}

// One margin's part of Williams' factor, by which G overstates dependence when cells hold few rows.
double sparseness(const std::vector<double>& sums, double total) {
  double inverses = 0;
  for (const double sum : sums) inverses += sum > 0 ? total / sum : 0;
  return inverses - 1;
}

}  // namespace

Contingency Contingency::of(std::span<const std::uint8_t> row_codes, std::size_t rows,
                            std::span<const std::uint8_t> column_codes, std::size_t columns) {
  Contingency table(rows, columns);
  for (std::size_t i = 0; i < row_codes.size(); ++i) ++table.at(row_codes[i], column_codes[i]);
  return table;
}

std::vector<double> Contingency::row_sums() const {
  std::vector<double> sums(rows_);
  for (std::size_t cell = 0; cell < cells_.size(); ++cell)
    sums[cell / columns_] += static_cast<double>(cells_[cell]);
  return sums;
}

std::vector<double> Contingency::column_sums() const {
  std::vector<double> sums(columns_);
  for (std::size_t cell = 0; cell < cells_.size(); ++cell)
    sums[cell % columns_] += static_cast<double>(cells_[cell]);
  return sums;
}

double Contingency::total() const {
  return std::accumulate(cells_.begin(), cells_.end(), 0.0);
}

double Contingency::bits() const {
  const std::vector<double> by_row = row_sums();
  const std::vector<double> by_column = column_sums();
  const double all = total();
  double bits = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    const auto count = static_cast<double>(cells_[cell]);
    if (count > 0)
      bits += count / all * std::log2(count * all / (by_row[cell / columns_] * by_column[cell % columns_]));
  }
  return std::max(0.0, bits);
}

double Contingency::freedom() const {
  return occupied_less_one(row_sums()) * occupied_less_one(column_sums());
}

bool Contingency::shows_dependence(std::size_t tags) const {
  constexpr double false_alarms = 1e-3;
  if (freedom() == 0) return false;
  const double all = total();
  const double williams =
      1 + (sparseness(row_sums(), all) * sparseness(column_sums(), all) / (6 * all * freedom()));
  // The factor itself runs wild once a bin or a class is nearly empty.
  const double g = 2 * all * std::numbers::ln2 * bits() / std::min(williams, 1.25);
  return boost::math::gamma_q(freedom() / 2, g / 2) < false_alarms / static_cast<double>(tags);
}

}  // namespace mife
