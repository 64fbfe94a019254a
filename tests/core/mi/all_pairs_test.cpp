#include "core/mi/all_pairs.h"

#include <array>
#include <cmath>

#include "core/support/random.h"
#include "tests/support/every_target.h"

namespace mife {
namespace {

using Table = std::array<std::array<double, max_bins>, max_bins>;

// Tags share a hidden bin to differing degrees. Every fourth is mostly constant, and some have holes.
BinnedRows random_codes(std::size_t rows, std::size_t tags, std::size_t bins, Random& random) {
  BinnedRows binned(rows, tags, bins);
  const auto any_bin = [&] { return static_cast<std::size_t>(random.uniform() * static_cast<double>(bins)); };
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t hidden = any_bin();
    for (std::size_t tag = 0; tag < tags; ++tag) {
      std::size_t bin = random.uniform() * 7 < static_cast<double>(tag % 7) ? hidden : any_bin();
      if (tag % 3 == 1) bin = bins - 1 - bin;
      if (tag % 4 == 3 && random.uniform() < 0.95) bin = 1;
      binned.at(row, tag) = tag % 5 == 2 && random.uniform() < 0.2 ? no_bin : static_cast<std::uint8_t>(bin);
    }
  }
  return binned;
}

Table naive_table(const BinnedRows& rows, std::size_t tag, std::size_t other) {
  Table table{};
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (rows.at(row, tag) != no_bin && rows.at(row, other) != no_bin)
      ++table[rows.at(row, tag)][rows.at(row, other)];
  }
  return table;
}

struct Naive {
  double bits = 0;
  double signed_normalised = 0;
  double total = 0;

  explicit Naive(const Table& table) {
    std::array<std::array<double, max_bins>, 2> margins{};
    for (std::size_t cell = 0; cell < max_bins * max_bins; ++cell) {
      const double count = table[cell / max_bins][cell % max_bins];
      margins[0][cell / max_bins] += count;
      margins[1][cell % max_bins] += count;
      total += count;
    }
    double covariance = 0;
    for (std::size_t a = 0; a < max_bins; ++a) {
      for (std::size_t b = 0; b < max_bins; ++b) {
        const double expected = margins[0][a] * margins[1][b] / total;
        if (table[a][b] > 0) bits += table[a][b] / total * std::log2(table[a][b] / expected);
        covariance += static_cast<double>(a * b) * (table[a][b] - expected) / total;
      }
    }
    double entropies = 1;
    double freedom = 1;
    for (const auto& margin : margins) {
      double entropy = 0;
      for (const double count : margin) entropy -= count > 0 ? count / total * std::log2(count / total) : 0;
      entropies *= entropy;
      freedom *= static_cast<double>(max_bins - 1 - std::ranges::count(margin, 0));
    }
    const double corrected = std::max(0.0, bits - (freedom / (2 * total * std::log(2))));
    signed_normalised = (covariance < -2e-5 ? -corrected : corrected) / std::sqrt(entropies);
  }
};

class Kernel : public EveryTarget {};
MIFE_ON_EVERY_TARGET(Kernel);

TEST_P(Kernel, GivesTheRowsAndBitsOfANaiveLoopForEveryBinCountAndOddSizes) {
  Random random(5);
  const std::array<std::size_t, 8> row_counts{1, 14, 16, 255, 256, 500, 1000, 9000};
  const std::array<std::size_t, 5> tag_counts{1, 17, 32, 33, 70};
  for (std::size_t trial = 0; trial < 30; ++trial) {
    const std::size_t bins = min_bins + (trial % 15);
    const std::size_t row_count = row_counts[trial % 8];
    const std::size_t tags = row_count > 1000 ? 20 : tag_counts[trial % 5];
    const BinnedRows rows = random_codes(row_count, tags, bins, random);
    AllPairs pairs{.measure = Measure::bits, .wants_shared_rows = true};
    pairs.find(rows);
    for (std::size_t pair = 0; pair < tags * tags; ++pair) {
      const auto [tag, other] = std::pair(pair / tags, pair % tags);
      const Naive naive(naive_table(rows, tag, other));
      ASSERT_NEAR(pairs.matrix(tag, other), naive.bits, 5e-6) << "trial " << trial;
      ASSERT_EQ(pairs.shared_rows(std::min(tag, other), std::max(tag, other)), naive.total);
    }
  }
}

TEST_P(Kernel, GivesTheSignedNormalisedMatrixOfTheFormula) {
  Random random(6);
  const BinnedRows rows = random_codes(800, 40, 8, random);
  AllPairs pairs{Measure::signed_normalised};
  pairs.find(rows);
  for (std::size_t i = 0; i < 40; ++i) {
    for (std::size_t j = 0; j < 40; ++j) {
      ASSERT_NEAR(pairs.matrix(i, j), i == j ? 1 : Naive(naive_table(rows, i, j)).signed_normalised, 1e-5);
    }
  }
}

TEST(AllPairs, CoversATableOfManyBlocksWhetherItHasOnePartOrMore) {
  constexpr std::size_t tags = 790;
  Random random(7);
  for (const std::size_t row_count : {100, 4100}) {
    const BinnedRows rows = random_codes(row_count, tags, 2, random);
    AllPairs pairs{Measure::bits};
    pairs.find(rows);
    for (const std::size_t pair : random.choose(500, tags * tags)) {
      const auto [tag, other] = std::pair(pair / tags, pair % tags);
      ASSERT_NEAR(pairs.matrix(tag, other), Naive(naive_table(rows, tag, other)).bits, 5e-6);
    }
    EXPECT_EQ(pairs.matrix, Matrix(pairs.matrix.transposed()));
  }
}

TEST(AllPairs, AMissingValueLeavesOtherPairsUntouched) {
  Random random(8);
  BinnedRows rows = random_codes(500, 6, 8, random);
  AllPairs whole{Measure::signed_normalised};
  whole.find(rows);
  for (std::size_t row = 0; row < rows.rows; row += 2) rows.at(row, 0) = no_bin;
  AllPairs holed{Measure::signed_normalised};
  holed.find(rows);
  for (std::size_t pair = 0; pair < 25; ++pair)
    EXPECT_EQ(holed.matrix(1 + (pair / 5), 1 + (pair % 5)), whole.matrix(1 + (pair / 5), 1 + (pair % 5)));
}

TEST(AllPairs, StaysRightAndWithinBothEntropiesWhenCountsPassSixteenBits) {
  Random random(9);
  const BinnedRows rows = random_codes(BinnedParts::rows_per_part, 8, 8, random);
  AllPairs pairs{Measure::bits};
  pairs.find({100 * rows.rows, rows.tags, rows.bins, [&](std::size_t, TagRange) { return BinnedRows(rows); }},
             serial);
  for (std::size_t i = 0; i < rows.tags; ++i) {
    for (std::size_t j = 0; j < rows.tags; ++j) {
      EXPECT_NEAR(pairs.matrix(i, j), Naive(naive_table(rows, i, j)).bits, 1e-5);
      EXPECT_GE(pairs.matrix(i, j), 0);
      EXPECT_LE(pairs.matrix(i, j), std::min(pairs.matrix(i, i), pairs.matrix(j, j)) + 1e-6);
    }
  }
}

}  // namespace
}  // namespace mife
