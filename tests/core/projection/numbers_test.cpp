// Awkward numbers that real plants send.
#include <gtest/gtest.h>

#include "core/projection/footprint.h"
#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

constexpr std::size_t odd_tags = 24;
constexpr ModelSettings three{.components = Components::fixed(3)};

double loading_of(const LiveStream& stream, std::size_t tag) {
  const auto row = stream.pipeline.model()->loadings().row(tag);
  return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
}

// The first model's axes may differ in sign, which lengths do not show.
std::vector<float> lengths(const VectorBatch& batch) {
  std::vector<float> lengths(batch.size());
  for (std::size_t i = 0; i < batch.values.size(); ++i)
    lengths[i / batch.width] = std::hypot(lengths[i / batch.width], batch.values[i]);
  return lengths;
}

class Numbers : public testing::Test {
 protected:
  SimulatedPlant plant_{odd_tags, 3, 1};
};

TEST_F(Numbers, AConstantTagHasScoreZeroAndNoMutualInformation) {
  const RowBatch rows = with_constant(plant_.run(500), 5, 14.62);
  Learner learner(three, serial);
  learner.learn(rows.view());
  EXPECT_EQ(learner.scales()->score(rows.view())(0, 5), 0);
  for (const float entry : learner.matrix().row(5)) EXPECT_EQ(entry, 0);
}

TEST_F(Numbers, AConstantTagsFirstMoveRaisesTheResidualAndItJoinsAtThatWindowsEdge) {
  LiveStream stream(odd_tags, three);
  stream.send(with_constant(plant_.run(1000), 5, 14.62));
  const RowBatch moving = plant_.run(500);
  const VectorBatch had_it_stayed = stream.project(with_constant(moving, 5, 14.62));
  EXPECT_EQ(loading_of(stream, 5), 0);

  const VectorBatch& moved = stream.send(moving).batches.back();
  EXPECT_EQ(moved.values, had_it_stayed.values);
  EXPECT_GT(moved.residual[0], 100 * had_it_stayed.residual[0]);
  EXPECT_TRUE(all_finite(moved));
  EXPECT_GT(loading_of(stream, 5), 0);
  EXPECT_LT(mean(stream.project(plant_.run(500)).residual), 2);
}

TEST_F(Numbers, TheWidthIsChosenAgainOnceThereIsRealData) {
  const std::size_t right_width = LiveStream(odd_tags, {}).send(plant_.run(500)).status().width;
  RowBatch constant{.tags = odd_tags, .values = std::vector<double>(1200 * odd_tags, 14.62)};
  RowBatch repeated{.tags = odd_tags};
  for (int scan = 0; scan < 20; ++scan) {
    const RowBatch row = plant_.run(1);
    for (int second = 0; second < 60; ++second) repeated.append(row.values);
  }
  const auto ramp = [](double, std::size_t row) { return static_cast<double>(row); };
  const RowBatch two_moving = with_tag(with_tag(constant, 0, ramp), 1, ramp);
  for (const RowBatch& start : {plant_.rest(20'450), plant_.run(2), constant, repeated, two_moving}) {
    LiveStream stream(odd_tags, {});
    stream.send(start);
    if (start.size() == 2) stream.send(Flush{});
    EXPECT_EQ(stream.status().epoch, 0);
    stream.send(plant_.run(3000));
    EXPECT_EQ(stream.status().epoch, 1) << "after " << start.size() << " rows";
    EXPECT_EQ(stream.status().width, right_width) << "after " << start.size() << " rows";
    EXPECT_EQ(stream.batches.back().epoch, 1);
  }
}

TEST_F(Numbers, ARealStartOrAFixedWidthKeepsItsEpoch) {
  EXPECT_EQ(LiveStream(odd_tags, {.window = 50})
                .send(plant_.run(2000))
                .send(plant_.rest(2000))
                .send(plant_.run(2000))
                .status()
                .epoch,
            0);
  EXPECT_EQ(LiveStream(odd_tags, three).send(plant_.rest(1000)).send(plant_.run(2000)).status().epoch, 0);
}

TEST_F(Numbers, ALargeOffsetOrATinyUnitChangesNothing) {
  RowBatch rows = plant_.run(3000);
  for (std::size_t tag = 0; tag < odd_tags; ++tag) {
    const double first = rows.values[tag];
    const double spread =
        std::abs(rows.view().at(50, tag) - first) + std::abs(rows.view().at(99, tag) - first);
    rows = with_tag(rows, tag, [&](double value, std::size_t) { return 1e-3 * (value - first) / spread; });
  }
  RowBatch offset = rows;
  RowBatch tiny = rows;
  for (double& value : offset.values) value += 1e9;
  for (double& value : tiny.values) value *= 1e-9;
  const VectorBatch plain = LiveStream(odd_tags, three).send(rows).all;
  // A double near 1e9 keeps only four digits of such a variation.
  EXPECT_LT(relative_rms(LiveStream(odd_tags, three).send(offset).all.values, plain.values), 2e-3);
  EXPECT_LT(relative_rms(LiveStream(odd_tags, three).send(tiny).all.values, plain.values), 1e-5);
}

TEST_F(Numbers, OneHugeCellLeavesTheOutputFiniteAndTheModelAllButUnmoved) {
  const RowBatch probe = plant_.run(200);
  for (const std::size_t row_count : {60, 3000}) {
    const RowBatch rows = plant_.run(row_count);
    const VectorBatch clean = LiveStream(odd_tags, three).send(rows).send(Flush{}).project(probe);
    for (const double spike : {1e30, 1e308, -1e308}) {
      RowBatch spiked = rows;
      spiked.values[(17 * odd_tags) + 2] = spike;
      LiveStream stream(odd_tags, three);
      EXPECT_TRUE(all_finite(stream.send(spiked).send(Flush{}).all));
      EXPECT_LT(relative_rms(lengths(stream.project(probe)), lengths(clean)), row_count == 60 ? 0.05 : 0.005);
    }
  }
}

TEST_F(Numbers, WindowsInWhichATagOrEveryTagIsMissingAreRecoveredFrom) {
  const RowBatch nothing{.tags = odd_tags, .values = std::vector<double>(500 * odd_tags, missing)};
  const RowBatch probe = plant_.run(200);
  LiveStream stream(odd_tags, three);
  const VectorBatch before = stream.send(plant_.run(3000)).project(probe);

  EXPECT_EQ(stream.send(with_constant(plant_.run(500), 3, missing)).all.coverage.back(), 23.0F / 24);
  EXPECT_EQ(stream.send(nothing).all.coverage.back(), 0);
  EXPECT_EQ(stream.all.values.back(), 0);
  const VectorBatch after = stream.send(plant_.run(1000)).project(probe);
  EXPECT_TRUE(all_finite(stream.all));
  EXPECT_LT(relative_rms(after.values, before.values), 0.03);
  EXPECT_NEAR(mean(after.residual), 1, 0.2);

  LiveStream blind_start(odd_tags, {});
  EXPECT_TRUE(all_finite(blind_start.send(nothing).send(plant_.run(1500)).all));
  EXPECT_NEAR(mean(blind_start.project(plant_.run(5000)).residual), 1, 0.2);
}

TEST_F(Numbers, ATagThatComesLateDoesNotTakeOverTheAxes) {
  const RowBatch noise = plant_.rest(500);
  for (const std::size_t values : {3, 10, 50}) {
    LiveStream stream(odd_tags, three);
    stream.send(with_constant(plant_.run(5000), 0, missing));
    stream.send(with_tag(plant_.run(500), 0, [&](double, std::size_t row) {
      return row < values ? noise.view().at(row, 0) : missing;
    }));
    EXPECT_LT(loading_of(stream, 0), 0.1) << values << " values";
  }
}

TEST_F(Numbers, TooFewRowsOrTagsStillGiveVectorsOfTheWidthAskedFor) {
  struct Shape {
    std::size_t rows, tags, components;
  };
  for (const Shape shape :
       {Shape{2, 10, 6}, Shape{1, 10, 3}, Shape{501, 10, 3}, Shape{20, 200, 30}, Shape{700, 1, 1}}) {
    LiveStream stream(shape.tags, {.components = Components::fixed(shape.components)});
    stream.send(SimulatedPlant(shape.tags, 1, 1).run(shape.rows)).send(Flush{});
    EXPECT_EQ(stream.all.values.size(), shape.rows * shape.components);
    EXPECT_TRUE(all_finite(stream.all));
  }
  EXPECT_EQ(width_refusal(2, three),
            "3 components need at least as many tags, and there are 2. Lower components");
}

TEST(Footprint, ARefusalGivesTheFiguresAndTheRemedy) {
  constexpr std::size_t gibibyte = std::size_t{1} << 30U;
  EXPECT_EQ(memory_refusal(10'000, {}, {3 * gibibyte / 2}), std::nullopt);
  EXPECT_EQ(
      memory_refusal(10'000, {}, {4 * gibibyte, 3 * gibibyte}),
      "10000 tags need 1.5 GiB, and 1.0 GiB of the memory budget of 4.0 GiB is free. Split the tags over "
      "several streams, shorten the window, or raise memory_budget");
}

}  // namespace
}  // namespace mife
