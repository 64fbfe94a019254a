#include "core/mi/binning.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/rows/sorted_values.h"
#include "core/support/random.h"
#include "tests/support/every_target.h"

namespace mife {
namespace {

std::size_t bin_by_definition(const std::vector<double>& sorted, double value, std::size_t bins) {
  if (!std::isfinite(value)) return no_bin;
  const std::set<double> distinct(sorted.begin(), sorted.end());
  if (distinct.size() <= bins) return std::distance(distinct.begin(), distinct.find(value));
  const auto twice_rank = std::ranges::count_if(sorted, [&](double x) { return x < value; }) +
                          std::ranges::count_if(sorted, [&](double x) { return x <= value; });
  return twice_rank * bins / (2 * sorted.size());
}

class Bins : public EveryTarget {};
MIFE_ON_EVERY_TARGET(Bins);

TEST_P(Bins, FollowTheMidRankWithTiesAndMissingValues) {
  Random random(3);
  for (std::size_t bins = min_bins; bins <= max_bins; ++bins) {
    RowBatch rows{.tags = 19};
    for (std::size_t cell = 0; cell < 101 * rows.tags; ++cell) {
      const double levels = 1 + std::pow(static_cast<double>(cell % rows.tags), 2);
      const double hole = cell % 2 == 0 ? missing : HUGE_VAL;
      rows.values.push_back(random.uniform() < 0.1 ? hole
                                                   : std::floor(std::pow(random.uniform(), 3) * levels));
    }
    const BinnedRows binned = Binning::fit(rows.view(), bins).encode(rows.view());
    const std::vector<std::uint32_t> counts = count_bins(binned);
    std::vector<std::uint32_t> expected_counts(counts.size());
    for (std::size_t tag = 0; tag < rows.tags; ++tag) {
      const std::vector<double> sorted = sorted_values(column_of(rows.view(), tag));
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::size_t bin = bin_by_definition(sorted, rows.view().at(row, tag), bins);
        ASSERT_EQ(binned.at(row, tag), bin) << bins << " bins, tag " << tag;
        if (bin != no_bin) ++expected_counts[(tag * bins) + bin];
      }
    }
    EXPECT_EQ(counts, expected_counts);
  }
}

TEST(TagBins, ATagThatMostlyHoldsOneValueOrHasOnlyTwoGetsAtLeastTwoBins) {
  for (std::size_t bins = min_bins; bins <= max_bins; ++bins) {
    RowBatch rows{.tags = 4};
    for (int row = 0; row < 1000; ++row) {
      const double rare = row % 10 == 0 ? row + 1 : 0;
      rows.append(std::vector<double>{rare, -rare, row % 20 == 0 ? rare : -rare, row == 7 ? 1.0 : 0.0});
    }
    const std::vector<std::uint32_t> counts = count_bins(Binning::fit(rows.view(), bins).encode(rows.view()));
    for (std::size_t tag = 0; tag < rows.tags; ++tag) {
      EXPECT_LE(std::ranges::count(std::span(counts).subspan(tag * bins, bins), 0), bins - 2)
          << bins << " bins, tag " << tag;
    }
  }
}

}  // namespace
}  // namespace mife
