#include "core/selection/value_buckets.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/mi/tag_bins.h"

namespace mife {

std::size_t ValueBuckets::bucket_of(double value) {
  value += 0.0;  // Minus zero is zero.
  const auto [entry, is_new] =
      buckets_.try_emplace(std::bit_cast<std::uint64_t>(value) >> dropped_bits_, least_.size());
  if (is_new) least_.push_back(value);
  least_[entry->second] = std::min(least_[entry->second], value);
  return entry->second;
}

std::vector<std::size_t> ValueBuckets::merge_if_full() {
  if (size() <= limit_) return {};
  const std::vector<double> old = least_;
  std::vector<std::size_t> moved(old.size());
  while (size() > limit_) {
    ++dropped_bits_;
    buckets_.clear();
    least_.clear();
    for (std::size_t bucket = 0; bucket < old.size(); ++bucket) moved[bucket] = bucket_of(old[bucket]);
  }
  return moved;
}

std::vector<std::size_t> ValueBuckets::bins(std::span<const std::uint64_t> counts,
                                            std::size_t bin_count) const {
  std::vector<std::size_t> ascending(size());
  std::iota(ascending.begin(), ascending.end(), 0);
  std::ranges::sort(ascending, {}, [this](std::size_t bucket) { return least_[bucket]; });
  const std::uint64_t total = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  std::vector<std::size_t> bins(size());
  std::uint64_t below = 0;
  for (std::size_t rank = 0; rank < size(); ++rank) {
    const std::size_t bucket = ascending[rank];
    bins[bucket] = size() <= bin_count ? rank : mid_rank_bin(below, below + counts[bucket], total, bin_count);
    below += counts[bucket];
  }
  return bins;
}

std::map<std::size_t, double> ValueBuckets::bin_starts(std::span<const std::size_t> bins) const {
  std::map<std::size_t, double> starts;
  for (std::size_t bucket = 0; bucket < size(); ++bucket) {
    double& start = starts.try_emplace(bins[bucket], least_[bucket]).first->second;
    start = std::min(start, least_[bucket]);
  }
  return starts;
}

}  // namespace mife
