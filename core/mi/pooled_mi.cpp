#include "core/mi/pooled_mi.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/rows/sorted_values.h"

namespace mife {
namespace {

// Bins are stale once this share of a tag's weight has crossed one of their edges.
constexpr double stale_share = 0.08;

}  // namespace

PooledMi::PooledMi(std::size_t tags, std::size_t bins, Measure measure)
    : binning_(tags, bins), tables_(tags, bins, measure), fits_(tags) {}

std::vector<PooledMi::Rebinned> PooledMi::add(const HistorySample& sample, const HistorySample::Draw& draw,
                                              double decay, const Parallel& parallel) {
  BinnedRows binned = binning_.encode(draw.window);
  const std::vector<std::uint32_t> arriving = count_bins(binned);
  const std::vector<std::size_t>& values = draw.values_per_tag;
  std::vector<Rebinned> rebinned;
  std::vector<std::size_t> stale;
  for (std::size_t tag = 0; tag < fits_.size(); ++tag) {
    std::vector<double> novel = new_levels(tag, draw.window, binned);
    const bool sample_doubled = values[tag] >= std::max<std::size_t>(1, 2 * fits_[tag].values);
    if (novel.empty() && !sample_doubled && !has_drifted(tag, decay, arriving, stale_share)) continue;
    rebinned.push_back({tag, values_to_fit(tag, sample.column_after(draw, tag), std::move(novel))});
    stale.push_back(tag);
    binning_.set(tag, TagBins::fit(rebinned.back().sorted, binning_.bins()));
  }
  if (!stale.empty()) {
    tables_.recount(stale, binning_.encode(sample.rows()), parallel);
    binned = binning_.encode(draw.window);
  }
  tables_.add(binned, decay, parallel);
  for (const std::size_t tag : stale) fits_[tag] = {values[tag], occupancy(tag, 1, {})};
  return rebinned;
}

void PooledMi::tighten(RowsView sample, const Parallel& parallel) {
  std::vector<std::size_t> stale;
  for (std::size_t tag = 0; tag < fits_.size(); ++tag) {
    if (binning_.of(tag).discrete || !has_drifted(tag, 1, {}, stale_share / 8)) continue;
    const std::vector<double> sorted = sorted_values(column_of(sample, tag));
    binning_.set(tag, TagBins::fit(sorted, binning_.bins()));
    fits_[tag].values = sorted.size();
    stale.push_back(tag);
  }
  if (stale.empty()) return;
  tables_.recount(stale, binning_.encode(sample), parallel);
  // The matrix follows the tables only with a window, and a row with no values counts for no pair.
  const RowBatch nothing{.tags = sample.tags, .values = std::vector<double>(sample.tags, missing)};
  tables_.add(binning_.encode(nothing.view()), 1, parallel);
  for (const std::size_t tag : stale) fits_[tag].occupancy = occupancy(tag, 1, {});
}

// The share of the tag's weight in each bin, once `arriving` is counted too.
std::vector<double> PooledMi::occupancy(std::size_t tag, double decay,
                                        std::span<const std::uint32_t> arriving) const {
  std::vector<double> shares(binning_.bins());
  for (std::size_t bin = 0; bin < shares.size(); ++bin) {
    shares[bin] = decay * tables_.count(tag, bin, tag, bin);
    if (!arriving.empty()) shares[bin] += arriving[(tag * shares.size()) + bin];
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  constexpr double least_rows = 1e-3;
  if (total < least_rows) return {};
  for (double& share : shares) share /= total;
  return shares;
}

bool PooledMi::has_drifted(std::size_t tag, double decay, std::span<const std::uint32_t> arriving,
                           double share) const {
  const std::vector<double> now = occupancy(tag, decay, arriving);
  const std::vector<double>& then = fits_[tag].occupancy;
  if (now.empty() || then.empty()) return !now.empty();
  double crossed = 0;
  for (std::size_t bin = 0; bin < now.size(); ++bin) {
    crossed += now[bin] - then[bin];
    if (std::abs(crossed) > share) return true;
  }
  return false;
}

std::vector<double> PooledMi::new_levels(std::size_t tag, RowsView window, const BinnedRows& binned) const {
  const TagBins& bins = binning_.of(tag);
  std::vector<double> novel;
  if (!bins.discrete) return novel;
  for (std::size_t row = 0; row < binned.rows; ++row) {
    const std::uint8_t code = binned.at(row, tag);
    const double value = window.at(row, tag);
    if (code != no_bin && (bins.levels.empty() || bins.levels[code] != value)) novel.push_back(value);
  }
  return novel;
}

// The sample can miss a rare level. Adding it gives it a bin, so that its return is no surprise.
std::vector<double> PooledMi::values_to_fit(std::size_t tag, std::vector<double> sampled,
                                            std::vector<double> novel) const {
  const std::size_t bins = binning_.bins();
  std::vector<double> sorted = sorted_values(std::move(sampled));
  if (distinct_values(sorted, bins + 1).size() > bins) return sorted;

  const std::vector<double>& known = binning_.of(tag).levels;
  novel.insert(novel.end(), known.begin(), known.end());
  const std::size_t candidates = novel.size();
  const std::vector<double> levels = distinct_values(sorted_values(std::move(novel)), candidates);
  // One more than the bins is enough to show that the tag is no longer discrete.
  const std::size_t added = std::min(levels.size(), bins + 1);
  for (std::size_t i = 0; i < added; ++i) {
    const double level = levels[i * levels.size() / added];
    const auto place = std::ranges::lower_bound(sorted, level);
    if (place == sorted.end() || *place != level) sorted.insert(place, level);
  }
  return sorted;
}

}  // namespace mife
