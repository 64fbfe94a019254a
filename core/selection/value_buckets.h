#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace mife {

// A bounded summary of numbers that does not depend on the order in which they come.
//
// Each distinct value has a bucket until there are too many. Then values that differ only in their
// last bits share one, with as few bits dropped as will do. The caller keeps its counts by bucket.
class ValueBuckets {
 public:
  explicit ValueBuckets(std::size_t limit) : limit_(limit) {}

  // Adds a bucket for the value if it has none.
  std::size_t bucket_of(double value);

  // Call from time to time. If buckets were merged, returns each old one's new number.
  std::vector<std::size_t> merge_if_full();

  std::size_t size() const { return least_.size(); }
  bool is_exact() const { return dropped_bits_ == 0; }
  double least(std::size_t bucket) const { return least_[bucket]; }

  // Each bucket's equal-frequency bin, by the rule of TagBins.
  std::vector<std::size_t> bins(std::span<const std::uint64_t> counts, std::size_t bin_count) const;

  // The least value in each of those bins that is not empty.
  std::map<std::size_t, double> bin_starts(std::span<const std::size_t> bins) const;

 private:
  std::size_t limit_;
  unsigned dropped_bits_ = 0;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> buckets_;
  std::vector<double> least_;
};

// Counts by bucket, after a merge has moved the buckets.
template <class Count>
std::vector<Count> merged_counts(const std::vector<Count>& counts, std::span<const std::size_t> moved) {
  std::vector<Count> merged;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    if (moved[bucket] >= merged.size()) merged.resize(moved[bucket] + 1);
    merged[moved[bucket]] += counts[bucket];
  }
  return merged;
}

}  // namespace mife
