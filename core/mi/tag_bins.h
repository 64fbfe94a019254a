#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mife {

inline constexpr std::size_t min_bins = 2;
inline constexpr std::size_t max_bins = 16;

// The bin of a value that has `below` of `total` values under it, and `up_to` at or under it.
constexpr std::size_t mid_rank_bin(std::size_t below, std::size_t up_to, std::size_t total,
                                   std::size_t bins) {
  return (below + up_to) * bins / (2 * total);
}

// One tag's equal-frequency bins. A value's bin is floor(bins * its mid-rank), so equal values share
// a bin and some bins may stay empty. A tag with at most `bins` distinct values gets a bin for each.
struct TagBins {
  std::vector<double> edges;   // A value's bin is the number of edges at or under it.
  std::vector<double> levels;  // The distinct values of a discrete tag, by bin.
  bool discrete = true;

  static TagBins fit(std::span<const double> sorted, std::size_t bins);
};

// The first `limit` distinct values.
std::vector<double> distinct_values(std::span<const double> sorted, std::size_t limit);

}  // namespace mife
