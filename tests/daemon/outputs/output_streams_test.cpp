// Outputs in a simulated daemon, whose streams come and go.
#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "core/rows/simulated_plant.h"
#include "daemon/outputs/outputs.h"
#include "daemon/stream/worker/recovery.h"
#include "tests/support/simulated_daemon.h"

namespace mife {
namespace {

Settings settings_with_output() {
  Settings settings;
  settings.defaults.model = {.window = 20, .components = Components::fixed(2), .bins = 2, .memory = 20};
  settings.outputs = {{.name = "out"}};
  return settings;
}

void write_plant_rows(SimulatedDaemon& daemon, std::size_t count) {
  const Run run{"gateway", 1};
  Writer writer(daemon.registry(), "s", {run.source, run, {"a", "b", "c"}});
  RowBatch rows = SimulatedPlant(3, 1, 1).run(count);
  rows.time_ns.resize(count);
  writer.write(std::move(rows));
  daemon.run();
}

// The network thread, for the tasks that an output's own thread posts too.
class PostedTasks {
 public:
  void post(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_.notify_one();
  }

  bool run_until(const std::function<bool()>& is_done) {
    while (!is_done()) {
      std::unique_lock lock(mutex_);
      if (!has_tasks_.wait_for(lock, std::chrono::seconds(30), [this] { return !tasks_.empty(); }))
        return false;
      const std::vector<Task> tasks = std::exchange(tasks_, {});
      lock.unlock();
      for (const Task& task : tasks) task();
    }
    return true;
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::vector<Task> tasks_;
};

// It takes one empty message for each row.
struct WillingPeer : Destination {
  void encode(const std::string& /*stream*/, const VectorBatch& batch, TimeRun /*run*/,
              OutputMessages& messages) const override {
    for (std::size_t i = 0; i < batch.size(); ++i) messages.push_back({batch.first_row + i});
  }
  Receipt send(std::span<const OutputMessage> messages, const std::stop_token& /*stop*/) override {
    return {.done = messages.size()};
  }
  void hang_up() override {}
};

TEST(Outputs, FollowAStreamThatGoesAndComesBackBetweenTwoTicks) {
  SimulatedDisk disk;
  SimulatedDaemon daemon(disk, settings_with_output());
  PostedTasks network;
  Outputs outputs(daemon.registry(),
                  {[&](Task task) { network.post(std::move(task)); }, [](const auto&...) {},
                   [](const OutputSettings&) { return std::make_unique<WillingPeer>(); }});
  outputs.follow();
  const auto reaches = [&](std::uint64_t row) {
    return network.run_until([&] {
      daemon.run();
      return daemon.stream("s").outputs().find("out")->position.row == row;
    });
  };
  write_plant_rows(daemon, 60);
  EXPECT_TRUE(reaches(60));
  Registry& registry = daemon.registry();
  registry.drop("s");
  registry.adopt("s", recover(registry.store()->open("s", {1U << 20U, std::chrono::hours(1)}), serial, false),
                 false);
  write_plant_rows(daemon, 40);
  EXPECT_TRUE(reaches(100));
  outputs.stop_all();
  EXPECT_TRUE(network.run_until([&] { return outputs.empty(); }));
}

TEST(Outputs, OweANewStreamsFirstRowAfterAPowerCutAtAnyStep) {
  std::size_t cuts_with_rows = 0;
  for (std::uint64_t trial = 0; trial < 200; ++trial) {
    SimulatedDisk disk(trial);
    {
      SimulatedDaemon daemon(disk, settings_with_output(), trial);
      disk.fail_steps(disk.steps() + (trial / 4), UINT64_MAX);
      write_plant_rows(daemon, 40);
    }
    disk.cut_power();
    SimulatedDaemon daemon(disk, settings_with_output(), trial);
    daemon.run();
    Stream* stream = daemon.registry().find("s");
    if (stream == nullptr) continue;
    cuts_with_rows += stream->feed().next_row() > 0 ? 1 : 0;
    EXPECT_EQ(stream->outputs().find("out")->position.row, 0) << "trial " << trial;
  }
  EXPECT_GT(cuts_with_rows, 0);
}

}  // namespace
}  // namespace mife
