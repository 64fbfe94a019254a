#include "core/projection/learner.h"

#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

class MatureLearner : public testing::Test {
 protected:
  MatureLearner() { updates_in(plant_, 50); }

  std::size_t updates_in(SimulatedPlant& plant, std::size_t windows) {
    std::size_t updates = 0;
    for (std::size_t window = 0; window < windows; ++window) updates += learn(plant.run(500)) ? 1 : 0;
    return updates;
  }

  bool learn(const RowBatch& window) {
    if (!learner_.learn(window.view())) return false;
    learner_.axes(4);
    return true;
  }

  SimulatedPlant plant_{20, 3, 1};
  Learner learner_{{}, serial};
};

TEST_F(MatureLearner, FitsASteadyPlantOnlyAsItsHistoryIsRenewed) {
  const std::size_t updates = updates_in(plant_, 50);
  EXPECT_GE(updates, 2);
  EXPECT_LE(updates, 6);
}

TEST_F(MatureLearner, TakesUpAChangedPlantAtOnce) {
  SimulatedPlant changed(20, 3, 2);
  EXPECT_GE(updates_in(changed, 2), 1);
}

TEST_F(MatureLearner, TakesUpANewTagAtOnce) {
  RowBatch wider = plant_.run(500);
  wider.insert_columns(20, 1);
  EXPECT_TRUE(learn(with_tag(wider, 20, [&](double, std::size_t row) { return wider.view().at(row, 0); })));
  EXPECT_TRUE(learner_.scales()->of(20).varies());
  EXPECT_GT(learner_.matrix()(20, 0), 0);
}

}  // namespace
}  // namespace mife
