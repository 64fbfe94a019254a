#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

constexpr std::size_t plant_tags = 40;
constexpr std::size_t memory = 10'000;

class Settling : public testing::Test {
 protected:
  // A few tags stand far from their working point, while the rest run as ever.
  RowBatch fault(std::size_t rows, std::size_t faulty_tags) {
    RowBatch running = plant_.run(rows);
    const RowBatch resting = plant_.rest(rows);
    for (std::size_t tag = 0; tag < faulty_tags; ++tag) {
      running = with_tag(std::move(running), tag,
                         [&](double, std::size_t row) { return resting.view().at(row, tag); });
    }
    return running;
  }

  SimulatedPlant plant_{plant_tags, 4, 1};
  RowBatch normal_ = plant_.run(1000);
  ModelSettings settings_{.memory = memory, .alarms{.is_on = false}};
};

TEST_F(Settling, ComesAfterSettleRowsWithDependenceInThem) {
  LiveStream stream(plant_tags, settings_);
  EXPECT_FALSE(stream.send(plant_.run(memory - 500)).send(plant_.rest(2 * memory)).status().settled);
  EXPECT_TRUE(stream.send(plant_.run(500)).status().settled);
  EXPECT_FALSE(stream.batches.back().settled);
  EXPECT_TRUE(stream.send(plant_.run(1)).batches.back().settled);
}

TEST_F(Settling, ASteadyStreamKeepsFollowingEachWindowsModel) {
  // With 16 components, most lie among noise, whose eigenvalues are all but tied.
  for (const Components components : {Components{}, Components::fixed(16)}) {
    settings_.components = components;
    LiveStream stream(plant_tags, settings_);
    stream.send(plant_.run(6 * memory));
    EXPECT_TRUE(stream.status().settled);
    EXPECT_EQ(stream.status().version, 6 * memory / 500);
    EXPECT_LT(stream.status().drift, 0.1);
  }
}

TEST_F(Settling, NormalRowsKeepTheirVectorsThroughAndAfterAStopOrAFaultOfTwiceTheMemory) {
  for (const std::size_t faulty_tags : {plant_tags, std::size_t{8}, std::size_t{1}}) {
    LiveStream stream(plant_tags, settings_);
    const VectorBatch before = stream.send(plant_.run(2 * memory)).project(normal_);
    const RowBatch faulty = fault(500, faulty_tags);
    const double alarm = mean(stream.project(faulty).residual);
    for (std::size_t row = 0; row < 8 * memory; row += 500) {
      stream.send(row < 2 * memory ? fault(500, faulty_tags) : plant_.run(500));
      ASSERT_LE(relative_rms(stream.project(normal_).values, before.values), settings_.max_drift)
          << "row " << row;
      ASSERT_GT(mean(stream.project(faulty).residual), 0.7 * alarm)
          << "the fault became normal at row " << row;
      if (row == (2 * memory) - 500 && faulty_tags > 1) {
        EXPECT_TRUE(faulty_tags == plant_tags ? stream.status().drifted : stream.status().withheld);
      }
    }
    EXPECT_GT(alarm, 5);
    EXPECT_FALSE(stream.status().withheld) << "it follows again once the plant is back";
    EXPECT_EQ(stream.status().epoch, 0);
  }
}

TEST_F(Settling, AStopBeforeItStaysOutOfTheAnchor) {
  const RowBatch frozen{.tags = plant_tags, .values = std::vector<double>(2 * memory * plant_tags, 1)};
  for (const RowBatch& stop : {plant_.rest(2 * memory), frozen}) {
    LiveStream stream(plant_tags, settings_);
    const VectorBatch before = stream.send(plant_.run(memory / 2)).project(normal_);
    const VectorBatch after = stream.send(stop).send(plant_.run(4 * memory)).project(normal_);
    EXPECT_TRUE(stream.status().settled);
    EXPECT_FALSE(stream.status().withheld);
    EXPECT_LT(relative_rms(after.values, before.values), 0.1);
    EXPECT_NEAR(mean(after.residual), 1, 0.15);
  }
}

TEST_F(Settling, ComesAlsoWithTinyWindowsOrSlowScansBesideOneFastTag) {
  const std::size_t right_width = LiveStream(plant_tags, {}).send(plant_.run(500)).status().width;
  LiveStream tiny(plant_tags, {.window = 5, .memory = 1000});
  EXPECT_TRUE(tiny.send(plant_.run(2000)).status().settled);
  EXPECT_EQ(tiny.status().width, right_width);

  RowBatch scans{.tags = plant_tags};
  for (int scan = 0; scan < 800; ++scan) {
    const RowBatch row = plant_.run(1);
    for (int second = 0; second < 60; ++second) scans.append(row.values);
  }
  Random random(1);
  LiveStream slow(plant_tags, settings_);
  EXPECT_TRUE(
      slow.send(with_tag(scans, 0, [&](double, std::size_t) { return random.uniform(); })).status().settled);
  EXPECT_NEAR(slow.status().width, right_width, 1);
}

TEST_F(Settling, OnDriftNewEpochStartsOverAtTheSameWidth) {
  settings_.on_drift = OnDrift::new_epoch;
  LiveStream stream(plant_tags, settings_);
  const std::size_t width = stream.send(plant_.run(memory)).status().width;
  stream.send(SimulatedPlant(plant_tags, 7, 2).run(memory / 2));
  EXPECT_EQ(stream.status().epoch, 1);
  EXPECT_EQ(stream.status().width, width);
  EXPECT_FALSE(stream.batches.back().settled);
}

TEST_F(Settling, OnDriftNewEpochLeavesOneSteadyEpochAfterAStop) {
  settings_.on_drift = OnDrift::new_epoch;
  LiveStream stream(plant_tags, settings_);
  stream.send(plant_.run(memory)).send(plant_.rest(2 * memory)).send(plant_.run(6 * memory));
  EXPECT_EQ(stream.status().epoch, 1);
  EXPECT_TRUE(stream.status().settled);
}

}  // namespace
}  // namespace mife
