// A stream's life at real rates, and what it says of itself.

#include <gtest/gtest.h>

#include "config/settings.h"
#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

RowBatch at_interval(RowBatch rows, std::chrono::nanoseconds interval) {
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows.time_ns.push_back(static_cast<std::int64_t>(row) * interval.count());
  return rows;
}

struct Life {
  std::size_t first_vector = 0;
  std::size_t settled = 0;
};

// Sends the rows one by one, and expects the same vectors from them in one batch.
Life life_at(std::chrono::nanoseconds interval, std::size_t row_count, const std::string& settings = "") {
  const ModelSettings model = parse_settings("defaults: {" + settings + "}", "f.yaml").defaults.model;
  const RowBatch rows = at_interval(SimulatedPlant(6, 1, 1).run(row_count), interval);
  LiveStream stream(6, model);
  Life life;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RowBatch one = copy_of(rows.view().slice(row, 1));
    one.time_ns = {rows.time_ns[row]};
    stream.send(one).batches.clear();
    if (life.first_vector == 0 && stream.all.size() > 0) life.first_vector = row + 1;
    if (life.settled == 0 && stream.status().settled) life.settled = row + 1;
  }
  EXPECT_TRUE(stream.all == LiveStream(6, model).send(rows).all);
  return life;
}

TEST(PlantLife, DefaultsSuitAHundredRowsASecondAndOneAnHour) {
  const Life hourly = life_at(1h, 1400);
  EXPECT_EQ(hourly.first_vector, 60);
  EXPECT_NEAR(hourly.settled, 1150, 150);
  const Life each_minute = life_at(1min, 10'500);
  EXPECT_EQ(each_minute.first_vector, 60);
  EXPECT_NEAR(each_minute.settled, 10'230, 150);
  const Life fast = life_at(10ms, 2000);
  EXPECT_EQ(fast.first_vector, 500);
  EXPECT_EQ(fast.settled, 0);
  EXPECT_EQ(ModelSettings().at_interval(10ms).settle, 100'000);
}

TEST(PlantLife, SettingsMayBeTimesOrRows) {
  const Life in_time = life_at(10s, 2000, "window: 50min, memory: 1d, settle: 5h");
  EXPECT_EQ(in_time.first_vector, 300);
  EXPECT_EQ(in_time.settled, 1800);
  const Life in_rows = life_at(1h, 1600, "window: 500, memory: 1500");
  EXPECT_EQ(in_rows.first_vector, 500);
  EXPECT_EQ(in_rows.settled, 1500);
  LiveStream untimed(6, parse_settings("defaults: {window: 2min}", "f.yaml").defaults.model);
  EXPECT_EQ(untimed.send(SimulatedPlant(6, 1, 1).run(10)).status().window, 120);
}

TEST(PlantLife, AWidthThatFallsShortIsChosenAgainOnSettling) {
  SimulatedPlant richer(40, 8, 1);
  LiveStream stream(40, {});
  RowBatch start = richer.run(500);
  // At first all tags go with the same two.
  const RowBatch two = start;
  for (std::size_t tag = 2; tag < 30; ++tag) {
    const double usual = two.view().at(0, tag);
    start = with_tag(std::move(start), tag, [&](double, std::size_t row) {
      return usual + (1e-4 * (two.view().at(row, tag % 2) - two.view().at(0, tag % 2)));
    });
  }
  const ModelStatus early = stream.send(start).status();
  const ModelStatus settled = stream.send(richer.run(10'000)).send(Flush{.settles = true}).status();
  EXPECT_TRUE(settled.settled);
  EXPECT_GT(settled.width, early.width);
  EXPECT_EQ(settled.epoch, early.epoch + 1);
  EXPECT_GT(stream.send(richer.run(128)).pipeline.recent_fit().explained_variance, 0.85);

  LiveStream steady(40, {});
  EXPECT_EQ(steady.send(richer.run(5000)).send(Flush{.settles = true}).status().epoch, 0);
}

TEST(PlantLife, NormalHistoryIsSettledOnWholeAndTooLittleIsNot) {
  const Flush normal{.settles = true, .may_begin_epoch = true};
  EXPECT_FALSE(LiveStream(30, {}).send(SimulatedPlant(30, 3, 1).run(3)).send(normal).status().settled);
  RowBatch seasons = SimulatedPlant(30, 3, 1).run(2000);
  SimulatedPlant summer(30, 3, 2);
  seasons.append(summer.run(2000).values);
  LiveStream stream(30, {});
  const ModelStatus before = stream.send(at_interval(seasons, 1h)).send(Flush{.settles = true}).status();
  EXPECT_TRUE(before.withheld);
  const ModelStatus after = stream.send(normal).status();
  EXPECT_TRUE(after.settled && !after.withheld && after.epoch > before.epoch);
  EXPECT_LT(mean(stream.project(summer.run(500)).residual), 2);
}

TEST(Gaps, FrequentDropoutsDoNotSpoilTheScales) {
  SimulatedPlant plant(12, 2, 1);
  const RowBatch rows = plant.run(2000);
  RowBatch dropped = rows;
  Random random(1);
  for (double& value : dropped.values) value = random.uniform() < 0.02 ? -9999 : value;
  const auto size_after = [&](const RowBatch& learned) {
    const std::vector<float> values =
        LiveStream(12, {.components = Components::fixed(2)}).send(learned).project(rows).values;
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  };
  EXPECT_NEAR(size_after(dropped) / size_after(rows), 1, 0.15);
}

TEST(PlantLife, MovementBeforeSettlingIsThatOfTheSameRowsVectors) {
  LiveStream stream(30, {.components = Components::fixed(3)});
  const RowBatch probe = SimulatedPlant(30, 3, 1).run(500);
  stream.send(probe);
  EXPECT_EQ(stream.pipeline.recent_fit().movement, 0);
  const auto stretched = [](double value, std::size_t /*row*/) { return 2 * value; };
  RowBatch moved_on = probe;
  for (std::size_t tag = 0; tag < 10; ++tag) moved_on = with_tag(std::move(moved_on), tag, stretched);
  stream.send(moved_on).send(moved_on);
  const RowBatch history = copy_of(stream.pipeline.control().live().learner().sample());
  const double moved =
      relative_rms(LiveStream(30, {.components = Components::fixed(3)}).send(probe).project(history).values,
                   stream.project(history).values);
  EXPECT_GT(moved, 0.1);
  EXPECT_NEAR(stream.pipeline.recent_fit().movement, moved, moved / 5);
}

TEST(PlantLife, ANewModelIsAdvisedForALastingChangeThatItWouldHoldBetter) {
  SimulatedPlant plant(30, 3, 1);
  const ModelSettings settings{.components = Components::fixed(3), .memory = 10'000, .settle = 5000};
  // Other offsets and units, and other links between the tags.
  SimulatedPlant changed(30, 3, 2);
  LiveStream stream(30, settings);
  stream.send(plant.run(20'000));
  for (int window = 0; window < 6; ++window)
    EXPECT_FALSE(stream.send(changed.run(500)).status().drifted) << "it is fresh";
  EXPECT_TRUE(stream.send(changed.run(80'000)).status().drifted);
  EXPECT_GT(stream.status().gain, 0.5);

  // Each tag wanders by a tenth of its range, which moves its scale but leaves the vectors as good.
  LiveStream wandering(30, settings);
  const ScoreTable scales = *wandering.send(plant.run(20'000)).pipeline.model()->scales();
  RowBatch rows = plant.run(40'000);
  for (std::size_t tag = 0; tag < rows.tags; ++tag)
    rows = with_tag(std::move(rows), tag,
                    [&](double value, std::size_t) { return value + (0.5 / scales.of(tag).gain); });
  EXPECT_GT(wandering.send(rows).status().drift, settings.max_drift);
  EXPECT_FALSE(wandering.status().drifted);
}

TEST(PlantLife, TheStatusResidualIsTheMeanOfThosePublished) {
  LiveStream stream(30, {});
  stream.send(SimulatedPlant(30, 3, 1).run(500)).send(SimulatedPlant(30, 3, 2).run(500));
  EXPECT_NEAR(stream.pipeline.recent_fit().residual, mean(std::span(stream.all.residual).last(128)), 1e-6);
}

TEST(Gaps, AMissingOrWildValueIsFilledInAndManyWildOnesAreNot) {
  SimulatedPlant plant(4, 1, 1);
  LiveStream stream(4, {});
  stream.send(plant.run(4000));
  const RowBatch rows = plant.run(500);
  const VectorBatch whole = stream.project(rows);
  const VectorBatch gap = stream.project(with_constant(rows, 0, missing));
  EXPECT_LT(relative_rms(gap.values, whole.values), 0.1) << "a quarter of the vector is gone without a fill";
  EXPECT_LT(mean(gap.residual), 1.5);
  EXPECT_EQ(mean(gap.coverage), 0.75);

  const VectorBatch wild = stream.project(with_constant(rows, 0, 1e30));
  EXPECT_EQ(wild.values, gap.values);
  EXPECT_GT(mean(wild.residual), 100) << "it is still told";
  EXPECT_EQ(mean(wild.coverage), 1);
  EXPECT_GT(
      relative_rms(stream.project(with_constant(with_constant(rows, 0, 1e30), 3, 1e30)).values, whole.values),
      1);
}

}  // namespace
}  // namespace mife
