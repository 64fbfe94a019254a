#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "daemon/store/async_log.h"
#include "daemon/stream/worker/recovery.h"

namespace mife {

// Decides when a checkpoint is due, and takes it through its steps on the network thread: the vectors
// before it reach their log, it is saved, and the journal before it is deleted.
class Checkpointer {
 public:
  // Made by the worker. It copies what is small, and borrows the pair tables.
  struct Draft {
    std::vector<Piece> pieces;
    StreamOutline outline;
  };
  static Draft draft_of(StreamState& state);

  // `outputs` are the logs that a replay of the journal would fill.
  Checkpointer(StreamStart& start, AsyncLog& journal, std::vector<AsyncLog*> outputs, Threads threads,
               std::size_t least_journal_bytes, Task changed);

  void count_work(std::uint64_t events, std::uint64_t journal_bytes, std::chrono::nanoseconds time);

  // Whether to ask the worker for a draft now. If so, `take` must follow.
  bool begin_if_due(bool stopping);
  void take(Draft draft, const RunTable& runs);
  void advance();

  void set_least_journal(std::size_t bytes) { least_journal_bytes_ = bytes; }
  void make_due() { is_urgent_ = true; }
  void retry() { may_begin_ = true; }

  bool is_saving() const { return phase_ == Phase::saving; }
  std::uint64_t saved() const { return saved_; }
  const std::string& problem() const { return problem_; }

 private:
  enum class Phase : std::uint8_t { idle, drafting, awaiting_outputs, saving };

  void finish(const std::string& failure);

  std::shared_ptr<Snapshot> definition_;
  std::unique_ptr<Snapshot> checkpoint_;
  AsyncLog& journal_;
  std::vector<AsyncLog*> outputs_;
  Threads threads_;
  std::size_t least_journal_bytes_;
  std::chrono::nanoseconds read_time_per_event_;
  Task changed_;
  Phase phase_ = Phase::idle;
  Draft draft_;
  std::vector<std::uint64_t> output_ends_;
  std::uint64_t journal_bytes_;
  std::chrono::nanoseconds work_{};
  std::uint64_t last_bytes_ = 0;
  bool is_urgent_;
  bool may_begin_ = true;
  std::uint64_t saved_ = 0;
  std::string problem_;
};

}  // namespace mife
