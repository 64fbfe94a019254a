// Tags that come later, and tags that only ever rise.
#include <gmock/gmock.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

RowBatch first_columns(const RowBatch& rows, std::size_t count) {
  RowBatch narrow{.tags = count};
  for (std::size_t row = 0; row < rows.size(); ++row) narrow.append(rows.view().row(row).first(count));
  return narrow;
}

TEST(NewTags, JoinAtTheWindowsEdgeAndLeaveTheWidthAndTheAxes) {
  for (const Method method : {Method::mi, Method::mipca, Method::pca, Method::mife}) {
    for (const std::uint64_t settle : {2000, 1'000'000}) {
      SimulatedPlant plant(33, 3, 1);
      const RowBatch probe = plant.run(200);
      LiveStream stream(32, {.method = method, .settle = settle});
      const VectorBatch before = stream.send(first_columns(plant.run(5250), 32)).project(probe);
      stream.send(NewTags{32, {"new"}}).send(plant.run(249));
      EXPECT_EQ(stream.project(probe).values, before.values);
      EXPECT_EQ(stream.send(plant.run(1)).pipeline.model()->tags(), 33);

      const VectorBatch after = stream.send(plant.run(3000)).project(probe);
      EXPECT_EQ(stream.status().epoch, 0);
      EXPECT_EQ(after.width, before.width);
      EXPECT_LT(relative_rms(after.values, before.values), 0.1);
      const auto loading = stream.pipeline.model()->loadings().row(32);
      EXPECT_EQ(std::ranges::any_of(loading, [](float entry) { return std::abs(entry) > 0.02; }),
                method != Method::mife);
    }
  }
}

TEST(NewTags, MayJoinAFrozenStreamWhosePlantIsAtRest) {
  SimulatedPlant plant(8, 2, 1);
  LiveStream stream(8, {.window = 100, .components = Components::fixed(3), .alarms{.is_on = false}});
  RowBatch still{.tags = 8};
  const RowBatch row = plant.run(1);
  for (int copy = 0; copy < 300; ++copy) still.append(row.values);
  stream.send(plant.run(700)).send(still).send(ModelCommand{ModelCommand::Kind::use, 5});
  still.insert_columns(8, 200);
  stream.send(NewTags{8, std::vector<std::string>(200)}).send(still);
  EXPECT_EQ(stream.status().version, 5);
  EXPECT_TRUE(all_finite(stream.all));
}

TEST(NewTags, OneOfManyThatStartsAfterSettlingGetsALoadingAndKeepsIt) {
  constexpr std::size_t late = 149;
  SimulatedPlant plant(late + 1, 4, 1);
  LiveStream stream(late + 1, {.components = Components::fixed(12), .memory = 2048, .alarms{.is_on = false}});
  ASSERT_TRUE(stream.send(with_constant(plant.run(2500), late, missing)).status().settled);
  stream.send(plant.run(2500));
  for (int window = 0; window < 5; ++window) {
    const auto loading = stream.send(plant.run(500)).pipeline.model()->loadings().row(late);
    EXPECT_GT(std::inner_product(loading.begin(), loading.end(), loading.begin(), 0.0), 0.003) << window;
  }
}

TEST(NewTags, LoseNothingThatWasCounted) {
  SimulatedPlant plant(70, 3, 1);
  const RowBatch early = plant.run(1000);
  const RowBatch late = plant.run(500);
  Learner grown({}, serial);
  Learner whole({}, serial);
  grown.learn(first_columns(early, 10).view());
  RowBatch holed = first_columns(early, 10);
  holed.insert_columns(10, 60);
  whole.learn(holed.view());
  grown.grow(70);
  grown.learn(late.view());
  whole.learn(late.view());
  for (std::size_t pair = 0; pair < 4900; ++pair)
    ASSERT_NEAR(grown.matrix()(pair / 70, pair % 70), whole.matrix()(pair / 70, pair % 70), 1e-6);
}

TEST(Totalisers, AreLeftOutAndReportedAndARampComesBackOnceItFalls) {
  const RowBatch rows = SimulatedPlant(13, 3, 1).run(2000);
  LiveStream with(13, {});
  with.send(with_tag(rows, 12, [](double, std::size_t row) { return static_cast<double>(row); }));
  LiveStream without(12, {});
  without.send(first_columns(rows, 12));
  EXPECT_THAT(with.pipeline.totalisers(), testing::SizeIs(1));
  EXPECT_LT(relative_rms(with.all.values, without.all.values), 1e-4);
  EXPECT_EQ(with.all.coverage, without.all.coverage);
  EXPECT_THAT(with.send(copy_of(rows.view().slice(0, 500))).pipeline.totalisers(), testing::IsEmpty());
}

TEST(CounterRates, HoldBetweenSlowScansFallWhenTheCountStopsAndSkipAReset) {
  CounterRates rates;
  rates.find(std::vector<std::string>{"FQ[*"}, std::vector<std::string>{"FQ[1]"});
  RowBatch rows{.values = {10, 10, 30, 30, 30, 30, 30, 2, 8}};
  for (std::int64_t row = 0; row < 9; ++row) rows.time_ns.push_back(row * 2'000'000'000);
  rates.apply(rows);
  EXPECT_THAT(rows.values,
              testing::ElementsAre(testing::IsNan(), 0, 5, 5, 5, 20.0 / 6, 2.5, testing::IsNan(), 3));
}

}  // namespace
}  // namespace mife
