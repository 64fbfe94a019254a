#include "core/projection/pipeline.h"

#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "daemon/base/worker_pool.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

TEST(Pipeline, OnlyTheFirstWindowWaits) {
  SimulatedPlant plant(10, 2, 1);
  LiveStream stream(10, {.window = 100});
  EXPECT_EQ(stream.send(plant.run(99)).all.size(), 0);
  EXPECT_EQ(stream.send(plant.run(1)).all.size(), 100);
  EXPECT_EQ(stream.send(plant.run(1)).all.size(), 101);
  EXPECT_EQ(stream.batches.back().first_row, 100);
  EXPECT_EQ(stream.batches.back().model, 1);
}

TEST(Pipeline, ProjectsARowBeforeItLearnsIt) {
  SimulatedPlant plant(10, 2, 1);
  LiveStream stream(10, {});
  const RowBatch second = plant.run(500);
  const VectorBatch by_first_model = stream.send(plant.run(500)).project(second);
  EXPECT_TRUE(std::ranges::equal(std::span(stream.send(second).all.values).last(by_first_model.values.size()),
                                 by_first_model.values));
  EXPECT_NE(stream.project(second).values, by_first_model.values);
}

TEST(Pipeline, AFlushClosesTheOpenWindowAndAnEmptyOneChangesNothing) {
  LiveStream stream(10, {});
  EXPECT_EQ(stream.send(Flush{}).status().version, 0);
  EXPECT_EQ(stream.send(SimulatedPlant(10, 2, 1).run(30)).send(Flush{}).send(Flush{}).status().version, 1);
  EXPECT_EQ(stream.all.size(), 30);
}

TEST(Pipeline, GivesTheSameBitsWhateverTheBatchSizesAndTheThreadCount) {
  constexpr std::size_t tags = 530;
  SimulatedPlant plant(tags, 5, 1);
  RowBatch rows = plant.run(700);
  rows.append(plant.rest(200).values);
  Random random(2);
  for (double& value : rows.values) value = random.uniform() < 0.01 ? missing : value;
  const ModelSettings settings{.window = 200, .components = Components::fixed(5), .bins = 4, .settle = 400};

  LiveStream whole(tags, settings);
  whole.send(rows);
  const WorkerPool workers(3);
  LiveStream pieces(tags, settings, workers);
  for (std::size_t first = 0; first < rows.size();) {
    const auto count =
        std::min(rows.size() - first, static_cast<std::size_t>(std::pow(300, random.uniform())));
    pieces.send(copy_of(rows.view().slice(first, count)));
    first += count;
  }
  EXPECT_EQ(whole.all.size(), rows.size());
  EXPECT_TRUE(whole.all == pieces.all);
}

TEST(Pipeline, KeepsItsAxesFromWindowToWindow) {
  SimulatedPlant plant(40, 6, 1);
  LiveStream stream(40, {.components = Components::fixed(6)});
  const RowBatch probe = plant.run(200);
  const VectorBatch early = stream.send(plant.run(2000)).project(probe);
  EXPECT_LT(relative_rms(stream.send(plant.run(20'000)).project(probe).values, early.values), 0.1);
}

TEST(Pipeline, AnAutomaticWidthIsTheLeastThatHoldsTheVariance) {
  EXPECT_EQ(LiveStream(60, {}).send(SimulatedPlant(60, 4, 1).run(500)).status().width, 4);
  EXPECT_EQ(LiveStream(60, {.retain = 0.2}).send(SimulatedPlant(60, 4, 1).run(500)).status().width, 1);
  EXPECT_EQ(LiveStream(100, {}).send(SimulatedPlant(100, 4, 1).rest(500)).status().width,
            max_automatic_components);
}

TEST(Pipeline, TheResidualIsAboutOneAsLearnedAndRisesWhenATagBreaksAway) {
  SimulatedPlant plant(30, 3, 1);
  LiveStream stream(30, {});
  stream.send(plant.run(5000));
  EXPECT_NEAR(mean(stream.project(copy_of(stream.pipeline.control().live().learner().sample())).residual), 1,
              0.02);
  // On straight scales a few far rows of the skewed tags decide the mean.
  EXPECT_NEAR(mean(stream.project(plant.run(20'000)).residual), 1, 0.2);
  const RowBatch other_time = plant.run(500);
  const auto unrelated = [&](double, std::size_t row) { return other_time.view().at(row, 4); };
  EXPECT_GT(mean(stream.project(with_tag(plant.run(500), 4, unrelated)).residual), 1.5);
}

TEST(Pipeline, FollowsATagThatDriftsOutOfItsBins) {
  SimulatedPlant plant(12, 1, 1);
  Learner learner({.memory = 1000}, serial);
  learner.learn(plant.run(2000).view());
  const float linked = learner.matrix()(0, 3);
  for (int window = 0; window < 20; ++window) {
    learner.learn(with_tag(plant.run(500), 0, [](double value, std::size_t) { return value + 1e4; }).view());
  }
  EXPECT_NEAR(learner.matrix()(0, 3), linked, 0.05);
  EXPECT_GT(std::abs(linked), 0.3);
}

}  // namespace
}  // namespace mife
