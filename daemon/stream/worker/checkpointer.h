#pragma once

#include "daemon/stream/logs/stream_logs.h"
#include "daemon/stream/worker/recovery.h"
#include "daemon/stream/worker/scheduler.h"

namespace mife {

// Decides when a checkpoint is due, and takes it through its steps on the network thread: the state is
// written out between two steps, which spares a copy of it; the vectors before it reach their log; it is made
// durable; and the journal before it is deleted.
class Checkpointer {
 public:
  Checkpointer(StreamStart& start, Sequencer& sequencer, StreamLogs& logs, Threads threads, Task changed);

  void count_work(std::uint64_t events, std::uint64_t journal_bytes, std::chrono::nanoseconds time);
  void advance(Scheduler& scheduler, std::size_t least_journal_bytes, bool stopping);
  void make_due() { is_urgent_ = true; }
  void retry() { may_begin_ = true; }

  bool is_saving() const { return phase_ == Phase::saving; }
  std::uint64_t saved() const { return saved_; }
  const std::string& problem() const { return problem_; }

 private:
  enum class Phase : std::uint8_t { idle, drafting, awaiting_logs, saving };

  bool is_due(std::size_t least_journal_bytes, bool stopping) const;
  Task draft(StreamState& state);
  void commit_unless(const std::string& problem);
  void finish(const std::string& failure);

  std::shared_ptr<Snapshot> definition_;
  std::unique_ptr<Snapshot> checkpoint_;
  Sequencer& sequencer_;
  StreamLogs& logs_;
  Threads threads_;
  std::chrono::nanoseconds read_time_per_event_;
  Task changed_;

  Phase phase_ = Phase::idle;
  StreamOutline outline_;  // Of the checkpoint under way. It goes with that from thread to thread.
  StreamLogs::Ends log_ends_{};
  std::uint64_t journal_bytes_;
  std::chrono::nanoseconds work_{};
  std::uint64_t last_bytes_ = 0;
  bool is_urgent_;
  bool may_begin_ = true;
  std::uint64_t saved_ = 0;
  std::string problem_;
};

}  // namespace mife
