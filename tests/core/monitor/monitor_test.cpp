#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "daemon/store/codec.h"
#include "tests/support/every_target.h"
#include "tests/support/live_stream.h"

namespace mife {
namespace {

class Watching : public EveryTarget {};
MIFE_ON_EVERY_TARGET(Watching);

RowBatch rows_with_fault(std::size_t tags, std::size_t tag) {
  return with_tag(SimulatedPlant(tags, 2, 7).run(1000), tag, [](double value, std::size_t row) {
    return row >= 800 && row < 900 ? value + 1000 : value;
  });
}

VectorBatch verdicts_in(const std::vector<VectorBatch>& batches) {
  VectorBatch all;
  for (const VectorBatch& batch : batches) {
    all.score.insert(all.score.end(), batch.score.begin(), batch.score.end());
    all.in_alarm.insert(all.in_alarm.end(), batch.in_alarm.begin(), batch.in_alarm.end());
    all.alarms.insert(all.alarms.end(), batch.alarms.begin(), batch.alarms.end());
  }
  return all;
}

void save_and_load(Pipeline& pipeline) {
  std::string bytes;
  for (const Piece& piece : encode([&](Fields& field) { pipeline.store(field); })) bytes += piece.bytes;
  decode([&](Fields& field) { pipeline.store(field); }, StoredBytes::of(bytes));
}

TEST_P(Watching, GivesTheSameVerdictsWhateverTheBatchesAndRestarts) {
  const RowBatch rows = rows_with_fault(5, 3);
  const VectorBatch whole = verdicts_in(LiveStream(5, {}).send(rows).batches);
  ASSERT_EQ(whole.score.size(), 1000 - 512);
  ASSERT_EQ(whole.in_alarm[850 - 512], 1);
  ASSERT_EQ(whole.in_alarm.back(), 0);
  LiveStream cut(5, {});
  Random random(1);
  for (std::size_t first = 0, count = 0; first < rows.size(); first += count) {
    count = std::min(rows.size() - first, 1 + static_cast<std::size_t>(std::pow(100, random.uniform())));
    cut.send(copy_of(rows.view().slice(first, count)));
    if (first > 500 && random.uniform() < 0.4) save_and_load(cut.pipeline);
  }
  EXPECT_TRUE(verdicts_in(cut.batches) == whole);
}

TEST(Monitor, KeepsScoresFiniteWhateverTheValues) {
  constexpr std::array extremes{missing, HUGE_VAL, 1e308, -1e308, 1e-310, 0.0, 1e30};
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    RowBatch rows = SimulatedPlant(1 + (seed % 4), 1, seed).run(1200);
    for (double& value : rows.values) {
      if (random.uniform() < std::pow(0.3, seed))
        value = extremes.at(static_cast<std::size_t>(random.uniform() * extremes.size()));
    }
    LiveStream stream(rows.tags, {});
    for (const float score : verdicts_in(stream.send(rows).batches).score)
      ASSERT_TRUE(std::isfinite(score)) << seed;
    save_and_load(stream.pipeline);
  }
}

TEST(Monitor, WatchesATagThatComesLaterOnceItHasSeenEnoughOfIt) {
  RowBatch rows = SimulatedPlant(6, 2, 3).run(2600);
  RowBatch first{.tags = 5};
  for (std::size_t row = 0; row < 600; ++row) first.append(rows.view().row(row).first(5));
  LiveStream stream(5, {});
  stream.send(first).send(NewTags{5, {"new"}});
  EXPECT_EQ(stream.pipeline.monitor().status().watched_tags, 5);
  rows = with_tag(rows, 5, [](double value, std::size_t row) { return row >= 2500 ? value + 1000 : value; });
  const MonitorStatus status = stream.send(copy_of(rows.view().slice(600, 2000))).pipeline.monitor().status();
  ASSERT_TRUE(status.is_in_alarm());
  EXPECT_EQ(status.last_alarm.value_or(Alarm()).tags.at(0).name, "new");
}

TEST(Monitor, KeepsAFitThatStillSuitsThePlantAndReplacesOneThatDoesNot) {
  Random random(5);
  const auto rows_of = [&](std::size_t rows, double noise) {
    RowBatch batch{.tags = 3};
    for (std::size_t row = 0; row < rows; ++row) {
      const double driver = random.uniform();
      for (std::size_t tag = 0; tag < 3; ++tag) batch.values.push_back(driver + (noise * random.uniform()));
    }
    return batch;
  };
  LiveStream stream(3, {});
  const auto model = [&] { return *stream.pipeline.monitor().model(); };
  stream.send(rows_of(17'000, 0.1));
  const MonitorModel fitted = model();
  stream.send(rows_of(17'000, 0.1));
  EXPECT_TRUE(model().regressions == fitted.regressions);
  EXPECT_GT(model().limits.rows, 32'000);
  EXPECT_GT(model().limits.slow, fitted.limits.slow);
  stream.send(rows_of(34'000, 0.115));
  EXPECT_FALSE(model().regressions == fitted.regressions);
}

TEST(Monitor, EndsAnOpenAlarmAndKeepsTheRecordWhenTheModelIsReset) {
  const RowBatch rows = rows_with_fault(5, 0);
  LiveStream stream(5, {});
  stream.send(copy_of(rows.view().slice(0, 850))).send(ModelCommand{ModelCommand::Kind::reset});
  stream.send(copy_of(rows.view().slice(850, 150))).send(Flush{});
  const Alarm last = verdicts_in(stream.batches).alarms.back();
  EXPECT_EQ(last.state, Alarm::State::given_up);
  EXPECT_EQ(last.published_row(), 850);
  EXPECT_TRUE(stream.pipeline.monitor().record().alarms().back() == last);
}

}  // namespace
}  // namespace mife
