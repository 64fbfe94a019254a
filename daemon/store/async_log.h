#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "daemon/base/threads.h"
#include "daemon/store/store.h"

namespace mife {

// A log as the network thread sees it: no call waits, and records that queue up during one sync share the
// next. With no log behind it, records count as durable at once and are not kept.
class AsyncLog {
 public:
  struct Failure {
    std::string text;  // Empty if there was none.
    bool is_transient = false;
  };

  // `changed` is called when `durable_end` or `problem` may have.
  AsyncLog(std::unique_ptr<Log> log, Executor disk, Executor network, Task changed);

  // Each runs on a disk thread before the first append, and again until all succeed.
  void prepare_with(Task prepare) { preparations_.push_back(std::move(prepare)); }

  void queue(Record record);

  // Starts writing what is queued, unless the last try failed and `retry` has not been called since.
  void flush();
  void retry();

  using ReadDone = std::function<void(const std::vector<Record>&, const Failure&)>;
  void read(std::uint64_t position, ReadDone done);

  template <class Limit>
  void trim(Limit limit) {
    run([limit](Log& log) { log.trim(limit); }, [](const Failure& /*failure*/) {});
  }

  bool is_stored() const { return log_ != nullptr; }
  std::uint64_t durable_end() const { return durable_end_; }
  std::uint64_t queued_end() const { return queued_end_; }
  std::size_t queued_bytes() const { return queued_bytes_; }
  bool is_idle() const { return jobs_.empty(); }
  bool has_waited_since(std::chrono::steady_clock::time_point time) const {
    return !is_idle() && job_start_ < time;
  }

  // Why the last append failed. Empty if it did not.
  const std::string& problem() const { return problem_; }
  std::vector<Damage> take_damage() { return std::exchange(damage_, {}); }

 private:
  struct Job {
    std::function<void(Log&)> work;            // On a disk thread.
    std::function<void(const Failure&)> done;  // On the network thread, with the failure if any.
  };

  void run(std::function<void(Log&)> work, std::function<void(const Failure&)> done);
  void start_job();

  std::unique_ptr<Log> log_;
  Executor disk_;
  Executor network_;
  Task changed_;
  std::vector<Task> preparations_;
  std::deque<Job> jobs_;  // The first is under way.
  std::chrono::steady_clock::time_point job_start_;
  std::deque<Record> queued_;
  std::size_t queued_bytes_ = 0;
  std::uint64_t durable_end_;
  std::uint64_t queued_end_ = 0;
  bool appending_ = false;
  bool may_append_ = true;
  std::string problem_;
  std::vector<Damage> damage_;
};

}  // namespace mife
