#include "core/rows/history_sample.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/rows/sorted_values.h"

namespace mife {
namespace {

void take(HistorySample& sample, double value, std::size_t rows, double decay) {
  const RowBatch window{.values = std::vector<double>(rows, value)};
  sample.take(sample.draw(window.view(), decay));
  EXPECT_EQ(sample.values_per_tag()[0], sorted_values(column_of(sample.rows(), 0)).size());
}

double share_of(const HistorySample& sample, double value) {
  return static_cast<double>(std::ranges::count(sample.rows().values, value)) /
         static_cast<double>(sample.rows().size());
}

TEST(HistorySample, HoldsEveryRowUntilItIsFull) {
  HistorySample sample(1, 100);
  take(sample, 1, 60, 0.9);
  take(sample, missing, 10, 0.9);
  take(sample, 2, 30, 0.9);
  EXPECT_EQ(share_of(sample, 1), 0.6);
  EXPECT_EQ(share_of(sample, 2), 0.3);
}

TEST(HistorySample, WeighsRowsAsTheCountsDo) {
  HistorySample sample(1, 2048);
  const double decay = std::exp(-500.0 / 10'000);
  for (int window = 0; window < 200; ++window) take(sample, 1, 500, decay);
  for (int window = 0; window < 20; ++window) take(sample, 2, 500, decay);
  EXPECT_NEAR(share_of(sample, 1), std::exp(-1), 0.03);
}

TEST(HistorySample, GivesAWindowLargerThanItselfItsFairShare) {
  HistorySample sample(1, 100);
  take(sample, 1, 1000, 1);
  take(sample, 2, 3000, 1);
  EXPECT_EQ(share_of(sample, 2), 0.75);
}

}  // namespace
}  // namespace mife
