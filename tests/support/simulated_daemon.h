#pragma once

#include <spdlog/spdlog.h>

#include <deque>

#include "daemon/migration/migrating_store.h"
#include "daemon/stream/logs/cursor.h"
#include "daemon/stream/writer.h"
#include "tests/support/simulated_disk.h"

namespace mife {

// One life of a daemon. Its threads are one queue, of which tasks for other threads may overtake each other.
class SimulatedDaemon {
 public:
  SimulatedDaemon(SimulatedDisk& disk, Settings settings, std::uint64_t seed = 0,
                  const std::vector<std::string>& relearn = {})
      : random_(seed), settings_(std::move(settings)), files_(disk, "state", 1500) {
    spdlog::set_level(spdlog::level::off);
    registry_.recover_streams(files_, relearn);
  }

  Registry& registry() { return registry_; }
  Stream& stream(const std::string& name) { return *registry_.find(name); }
  void refuse_next_task() { refuses_task_ = true; }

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

  void run() {
    while (run_one()) {
    }
  }

  // As a consumer from row 0 gets them.
  std::vector<float> vectors_of(const std::string& name) {
    std::vector<float> values;
    for (Cursor cursor(registry_.feed(name), 0, Cursor::Reader::consumer, [] {}); !cursor.is_at_end();
         run()) {
      for (const Chunk& chunk : cursor.next()) {
        if (!chunk.is_gap()) std::ranges::copy(batch_of(chunk).values, std::back_inserter(values));
      }
    }
    return values;
  }

 private:
  Random random_;
  std::deque<Task> network_;
  std::deque<Task> others_;
  bool refuses_task_ = false;
  Executor elsewhere_ = [this](Task task) {
    if (std::exchange(refuses_task_, false)) throw std::bad_alloc();
    others_.push_back(std::move(task));
  };
  Settings settings_;
  FileStore files_;
  std::unique_ptr<Store> store_ = with_migration(files_);
  Registry registry_{settings_,
                     {[this](Task task) { network_.push_back(std::move(task)); }, elsewhere_, elsewhere_,
                      elsewhere_, serial},
                     store_.get()};
};

}  // namespace mife
