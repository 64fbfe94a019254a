#include "core/scores/score_table.h"

#include <algorithm>
#include <cmath>

#include "core/rows/simulated_plant.h"
#include "core/rows/sorted_values.h"
#include "tests/support/every_target.h"

namespace mife {
namespace {

double score_by_definition(const TagScale& scale, double value) {
  if (!std::isfinite(value)) return 0;
  const double position = (value - scale.centre) * scale.gain;
  double score = 0;
  if (position <= scale.knots.front()) {
    score = scale.scores.front() - std::log1p(scale.knots.front() - position);
  } else if (position >= scale.knots.back()) {
    score = scale.scores.back() + std::log1p(position - scale.knots.back());
  } else {
    const std::size_t next = std::ranges::upper_bound(scale.knots, position) - scale.knots.begin();
    const double part = (position - scale.knots[next - 1]) / (scale.knots[next] - scale.knots[next - 1]);
    score = std::lerp(scale.scores[next - 1], scale.scores[next], part);
  }
  return std::clamp<double>(score, -score_cap, score_cap);
}

class Scores : public EveryTarget {};
MIFE_ON_EVERY_TARGET(Scores);

TEST_P(Scores, AreLinearBetweenKnotsLogarithmicPastThemCappedAndZeroWhereMissing) {
  SimulatedPlant plant(21, 3, 1);
  RowBatch rows = plant.run(600);
  for (std::size_t row = 0; row < rows.size(); ++row) rows.values[row * 21] = static_cast<double>(row % 4);
  ScoreTable table(21);
  for (std::size_t tag = 0; tag < 21; ++tag)
    table.set(tag, TagScale::normal_scores(sorted_values(column_of(rows.view(), tag))));
  rows.append(plant.rest(5).values);
  for (const double odd : {missing, HUGE_VAL, 1e308, -1e308, 1e30}) rows.append(std::vector<double>(21, odd));

  const Matrix scores = table.score(rows.view());
  for (std::size_t cell = 0; cell < rows.values.size(); ++cell) {
    ASSERT_NEAR(scores(cell / 21, cell % 21), score_by_definition(table.of(cell % 21), rows.values[cell]),
                1e-4)
        << "cell " << cell;
  }
}

TEST(TagScale, MapsQuantilesToThoseOfTheNormalDistribution) {
  std::vector<double> skewed(2000);
  for (std::size_t i = 0; i < skewed.size(); ++i) skewed[i] = std::exp(static_cast<double>(i) / 500);
  const TagScale scale = TagScale::normal_scores(skewed);
  EXPECT_NEAR(score_by_definition(scale, skewed[1000]), 0, 0.01);
  EXPECT_NEAR(score_by_definition(scale, skewed[1683]), 1, 0.01);
  EXPECT_NEAR(score_by_definition(scale, skewed[45]), -2, 0.02);
}

}  // namespace
}  // namespace mife
