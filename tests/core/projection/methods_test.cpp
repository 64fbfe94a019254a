#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

constexpr std::size_t method_tags = 20;

class EveryMethod : public testing::TestWithParam<Method> {
 protected:
  SimulatedPlant plant_{method_tags, 3, 1};
  ModelSettings settings_{.method = GetParam(), .components = Components::fixed(3), .memory = 5000};
};
INSTANTIATE_TEST_SUITE_P(Of, EveryMethod,
                         testing::Values(Method::mi, Method::mife, Method::mipca, Method::pca));

TEST_P(EveryMethod, KeepsItsAxesAndSettlesOnASteadyStream) {
  if (GetParam() == Method::mife) settings_.components = {};
  LiveStream stream(method_tags, settings_);
  const RowBatch probe = plant_.run(200);
  const VectorBatch early = stream.send(plant_.run(1000)).project(probe);
  const VectorBatch late = stream.send(plant_.run(10'000)).project(probe);
  EXPECT_LT(relative_rms(late.values, early.values), 0.15);
  EXPECT_TRUE(stream.status().settled);
  EXPECT_NEAR(mean(late.residual), 1, 0.25);
}

TEST_P(EveryMethod, StaysFiniteThroughConstantsHolesAndSpikes) {
  RowBatch rows = with_constant(with_constant(plant_.run(3000), 1, 14.62), 2, missing);
  rows.values[(700 * method_tags) + 3] = 1e308;
  rows.values[(701 * method_tags) + 3] = -1e308;
  rows.values[(702 * method_tags) + 1] = 1e30;
  LiveStream stream(method_tags, settings_);
  stream.send(RowBatch{.tags = method_tags, .values = std::vector<double>(500 * method_tags, missing)});
  stream.send(plant_.run(1)).send(Flush{}).send(rows).send(plant_.run(1)).send(Flush{});
  EXPECT_EQ(stream.all.values.size(), 3502 * 3);
  EXPECT_TRUE(all_finite(stream.all));
}

TEST_P(EveryMethod, TakesAnIntrinsicWidthFromTheHiddenVariables) {
  settings_.components = {Components::Rule::intrinsic};
  EXPECT_EQ(LiveStream(60, settings_).send(SimulatedPlant(60, 3, 1).run(500)).status().width, 3);
  EXPECT_EQ(LiveStream(60, settings_).send(SimulatedPlant(60, 3, 1).run(5)).send(Flush{}).status().width, 1);
}

}  // namespace
}  // namespace mife
