#include "core/mi/tag_bins.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/support/aligned_vector.h"

namespace mife {
namespace {

// The least value whose mid-rank reaches bin / bins.
double lower_edge(std::span<const double> sorted, std::size_t bin, std::size_t bins) {
  const double value = sorted[divide_up(bin * sorted.size(), bins) - 1];
  const auto [first, last] = std::ranges::equal_range(sorted, value);
  if (mid_rank_bin(first - sorted.begin(), last - sorted.begin(), sorted.size(), bins) >= bin) return value;
  return std::nextafter(value, std::numeric_limits<double>::infinity());
}

}  // namespace

std::vector<double> distinct_values(std::span<const double> sorted, std::size_t limit) {
  std::vector<double> distinct;
  for (auto next = sorted.begin(); next != sorted.end() && distinct.size() < limit;) {
    distinct.push_back(*next);
    next = std::upper_bound(next, sorted.end(), *next);
  }
  return distinct;
}

TagBins TagBins::fit(std::span<const double> sorted, std::size_t bins) {
  TagBins result{.levels = distinct_values(sorted, bins + 1)};
  result.discrete = result.levels.size() <= bins;
  if (result.discrete) {
    if (!sorted.empty()) result.edges.assign(result.levels.begin() + 1, result.levels.end());
    return result;
  }
  result.levels.clear();
  for (std::size_t bin = 1; bin < bins; ++bin) result.edges.push_back(lower_edge(sorted, bin, bins));
  return result;
}

}  // namespace mife
