#pragma once

#include <map>

#include "daemon/stream/worker/stream_worker.h"

namespace mife {

// Gives a stream's worker one job at a time, and keeps what it last reported. Network thread only.
class Scheduler {
 public:
  // `stepped` gets each report while `work()` still gives the status before it. `changed` follows every job.
  Scheduler(StreamWorker worker, Threads threads, std::function<void(const StreamWorker::Report&)> stepped,
            Task changed);

  void advance(std::uint64_t durable_end);  // Starts a step, if there is one to take.
  void ask(Query query, std::uint64_t position) { queries_.emplace(position, std::move(query)); }
  void renew_fit() { is_fit_due_ = true; }
  void note_progress() { last_progress_ = Clock::now(); }

  // While it `is_free`: runs `job` in place of a step, and then the task that it returns on this thread.
  void lend_state(std::function<Task(StreamState&)> job);

  bool is_free() const { return phase_ == Phase::free; }
  bool is_idle() const { return phase_ == Phase::free || phase_ == Phase::failed; }
  bool has_waited_since(Clock::time_point time) const {
    return phase_ == Phase::busy && last_progress_ < time;
  }
  const WorkStatus& work() const { return work_; }
  const RecentFit& fit() const { return fit_; }
  const std::string& failure() const { return failure_; }

 private:
  enum class Phase : std::uint8_t { free, busy, failed };

  void finish(StreamWorker::Report& report);

  StreamWorker worker_;
  Threads threads_;
  std::function<void(const StreamWorker::Report&)> stepped_;
  Task changed_;
  Phase phase_ = Phase::free;
  std::multimap<std::uint64_t, Query> queries_;  // By the position that each waits for.
  Clock::time_point last_progress_;
  WorkStatus work_ = worker_.state().status();
  RecentFit fit_;
  std::uint64_t fitted_position_ = work_.position;
  bool is_fit_due_ = true;
  std::string failure_;
};

}  // namespace mife
