// A whole stream on a simulated disk and simulated threads, with a failure at every step in turn.
#include <gtest/gtest.h>

#include "core/rows/simulated_plant.h"
#include "tests/support/live_stream.h"
#include "tests/support/simulated_daemon.h"

namespace mife {
namespace {

constexpr std::size_t requests = 60;
constexpr std::size_t rows_per_request = 7;
const std::vector<std::string> tags{"a", "b", "c"};
const Run the_run{"gateway", 1};

Settings small_settings() {
  Settings settings{.buffer = {.level_bytes = 4000}};
  settings.defaults.model = {.window = 20, .components = Components::fixed(2), .bins = 2, .memory = 20};
  settings.defaults.recent_bytes = settings.defaults.journal_bytes = 1;
  return settings;
}

// A gateway and a consumer that outlive the daemon, and check every promise made to them.
class World {
 public:
  explicit World(std::uint64_t seed) : seed_(seed), disk_(seed) {
    SimulatedPlant plant(tags.size(), 1, 1);
    LiveStream unbroken(tags.size(), small_settings().defaults.model);
    for (std::size_t request = 0; request < requests; ++request) {
      batches_.push_back(plant.run(rows_per_request));
      batches_.back().time_ns.resize(rows_per_request);
      unbroken.send(batches_.back());
    }
    expected_ = unbroken.all.values;
  }

  SimulatedDisk& disk() { return disk_; }

  // Returns early, with the daemon dead, if `until_failure` and the disk has failed.
  void live(bool until_failure) {
    SimulatedDaemon life(disk_, small_settings(), seed_++);
    if (until_failure && disk_.has_failed()) return;
    Writer writer(life.registry(), "s", {the_run.source, the_run, tags});
    Stream& stream = life.stream("s");
    const auto feed = life.registry().feed("s");
    ASSERT_GE(writer.last_sequence(), acknowledged_) << "an acknowledged request was lost";
    ASSERT_GE(feed->next_row(), seen_) << "a published row was lost";
    for (const std::string& damage : stream.status().notes.damage)
      ASSERT_NE(damage.find("set aside"), std::string::npos) << damage;
    // It resends all that it has no acknowledgement for, as a gateway that ignores Welcome would.
    for (std::uint64_t sequence = acknowledged_ + 1; sequence <= requests; ++sequence) {
      writer.write(batches_[sequence - 1], sequence,
                   {.durable = [this, sequence] { acknowledged_ = sequence; }});
    }
    for (int idle = 0; idle < 32; ++idle) {
      while (life.run_one()) {
        if (until_failure && disk_.has_failed()) return;
        seen_ = feed->next_row();
      }
      if (idle == 25) {
        EXPECT_EQ(stream.status().disk_problem, "");
        stream.wind_down();
      }
      stream.tick();
    }
    EXPECT_EQ(acknowledged_, requests);
    EXPECT_EQ(life.vectors_of("s"), expected_);
    checkpoints_ = stream.status().checkpoints;
  }

  std::uint64_t checkpoints() const { return checkpoints_; }

 private:
  std::uint64_t seed_;
  SimulatedDisk disk_;
  std::vector<RowBatch> batches_;
  std::vector<float> expected_;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t checkpoints_ = 0;
};

std::uint64_t steps_of_a_life() {
  World world(0);
  world.live(false);
  EXPECT_GE(world.checkpoints(), 2);
  EXPECT_EQ(world.disk().list("state/streams/s/journal").size(), 1) << "older journal is deleted";
  return world.disk().steps();
}

TEST(Durability, APowerCutAtAnyStepAndAnotherDuringRecoveryLoseAndDoubleNothing) {
  const std::uint64_t steps = steps_of_a_life();
  for (std::uint64_t trial = 0; trial < 3 * steps && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    World world(trial);
    for (const std::uint64_t step : {trial % steps, trial % 23}) {
      world.disk().fail_steps(world.disk().steps() + step, UINT64_MAX);
      world.live(true);
      world.disk().cut_power();
    }
    world.live(false);
  }
}

TEST(Durability, WritesAndSyncsThatFailAtAnyStepClearByThemselves) {
  const std::uint64_t steps = steps_of_a_life();
  for (std::uint64_t trial = 0; trial < 2 * steps && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    World world(trial);
    world.disk().fail_steps(trial % steps, trial < steps ? 1 : 4);
    world.live(false);
    world.disk().cut_power();
    world.live(false);
  }
}

}  // namespace
}  // namespace mife
