// A whole stream on a simulated disk and simulated threads, with a failure at every step in turn.
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "core/rows/simulated_plant.h"
#include "daemon/store/file_store.h"
#include "daemon/stream/registry.h"
#include "mife/v1/stream.pb.h"
#include "proto/framing.h"
#include "tests/support/live_stream.h"
#include "tests/support/simulated_disk.h"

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

// One life of a daemon. Its threads are one queue, of which tasks for other threads may overtake each other.
class Life {
 public:
  Life(SimulatedDisk& disk, std::uint64_t seed) : random_(seed), store_(disk, "state", 1500) {
    registry_.recover_streams();
  }

  Stream& stream() { return registry_.open("s", tags); }
  std::shared_ptr<Feed> feed() { return registry_.feed("s"); }

  bool run_one() {
    const bool from_network = others_.empty() || (!network_.empty() && random_.uniform() < 0.5);
    std::deque<Task>& queue = from_network ? network_ : others_;
    if (queue.empty()) return false;
    if (!from_network && random_.uniform() < 0.5) std::swap(queue.front(), queue.back());
    const Task task = std::move(queue.front());
    queue.pop_front();
    task();
    return true;
  }

 private:
  Random random_;
  std::deque<Task> network_;
  std::deque<Task> others_;
  Executor elsewhere_ = [this](Task task) { others_.push_back(std::move(task)); };
  Settings settings_ = small_settings();
  FileStore store_;
  Registry registry_{settings_,
                     {[this](Task task) { network_.push_back(std::move(task)); }, elsewhere_, elsewhere_,
                      elsewhere_, serial},
                     &store_};
};

// A gateway and a consumer that outlive the daemon, and check every promise made to them.
class World {
 public:
  explicit World(std::uint64_t seed) : seed_(seed), disk_(seed) {
    spdlog::set_level(spdlog::level::off);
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
    Life life(disk_, seed_++);
    Stream& stream = life.stream();
    const auto feed = life.feed();
    ASSERT_GE(stream.runs().last_sequence(the_run), acknowledged_) << "an acknowledged request was lost";
    ASSERT_GE(feed->next_row(), seen_) << "a published row was lost";
    for (const std::string& damage : stream.status().damage)
      ASSERT_NE(damage.find("set aside"), std::string::npos) << damage;
    // It resends all that it has no acknowledgement for, as a gateway that ignores Welcome would.
    for (std::uint64_t sequence = acknowledged_ + 1; sequence <= requests; ++sequence) {
      stream.submit({batches_[sequence - 1], the_run, sequence},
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
    EXPECT_EQ(read_all(life), expected_);
    checkpoints_ = stream.status().checkpoints;
  }

  std::uint64_t checkpoints() const { return checkpoints_; }

 private:
  static std::vector<float> read_all(Life& life) {
    std::vector<float> values;
    for (std::uint64_t row = 0; row < life.feed()->next_row();) {
      life.feed()->read(row, [&](const Feed::Stretch& stretch) {
        for (const Chunk& chunk : stretch.chunks) {
          v1::Publication publication;
          parse_message(body_of(chunk.frame.bytes), publication);
          values.insert(values.end(), publication.vectors().values().begin(),
                        publication.vectors().values().end());
        }
        row = stretch.end_row;
      });
      while (life.run_one()) {
      }
    }
    return values;
  }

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
      try {
        world.live(true);
      } catch (const std::system_error&) {
        EXPECT_TRUE(world.disk().has_failed());
      }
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
