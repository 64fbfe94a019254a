#pragma once

#include <deque>
#include <optional>

#include "core/buffer/level_buffer.h"
#include "core/projection/footprint.h"
#include "daemon/store/async_log.h"
#include "daemon/stream/input/journal_entry.h"

namespace mife {

using EntryBuffer = LevelBuffer<std::shared_ptr<const JournalEntry>>;

struct IngestCounters {
  std::uint64_t rows = 0;  // That came as Rows.
  std::uint64_t resends = 0;
  std::uint64_t levels_chained = 0;
  std::uint64_t held_slow = 0;
  std::uint64_t held_at_cap = 0;
  std::size_t peak_levels = 1;
};

// Gives the events of all of a stream's senders one order. It alone feeds the journal and the buffer, and it
// counts the buffer against the memory budget. Network thread only.
class Sequencer {
 public:
  struct Start {
    std::uint64_t position = 0;
    std::uint64_t rows = 0;
    RunTable runs;
  };

  struct Replies {
    // True once the event has its place or has proved a resend. Until then its sender is to read no
    // further, and after a false it is to submit nothing more: a later Ack would cover this request.
    std::function<void(bool)> admitted;
    Task durable;  // It may be acknowledged.
  };

  Sequencer(const Start& start, AsyncLog journal, const BufferSettings& settings, MemoryBudget& memory);
  ~Sequencer() { memory_.buffered_bytes -= counted_bytes_; }
  Sequencer(const Sequencer&) = delete;
  Sequencer& operator=(const Sequencer&) = delete;

  void submit(Request request, Replies replies);
  // Admits what there is room for, unless `paused`, and reports what has become durable.
  void advance(bool paused);
  // Lets waiting senders go without admitting their events: all that can be told so, or those of one run.
  void release(const std::optional<Run>& run = {});

  bool must_pause() const {
    return (memory_.is_exceeded() && buffer_.bytes() > 0) || !journal_.problem().empty();
  }
  // Only what is durable: a source resumes from here, and a checkpoint may hold it.
  const RunTable& runs() const { return durable_runs_; }
  std::uint64_t next_position() const { return next_position_; }
  std::size_t waiting() const { return waiting_.size(); }
  const IngestCounters& counters() const { return counters_; }
  AsyncLog& journal() { return journal_; }
  const AsyncLog& journal() const { return journal_; }
  EntryBuffer& buffer() { return buffer_; }  // Its other end is the worker's.
  const EntryBuffer& buffer() const { return buffer_; }

 private:
  struct Waiting {
    std::shared_ptr<JournalEntry> entry;
    Replies replies;
    bool counted_as_held = false;
  };

  struct Unsynced {
    std::uint64_t end;
    Run run;
    std::uint64_t sequence;
    Task durable;
  };

  bool admit(Waiting& waiting);

  EntryBuffer buffer_;
  AsyncLog journal_;
  MemoryBudget& memory_;
  std::size_t counted_bytes_ = 0;
  std::deque<Waiting> waiting_;
  std::deque<Unsynced> unsynced_;
  RunTable admitted_runs_;
  RunTable durable_runs_;
  std::uint64_t next_position_;
  std::uint64_t journaled_end_ = 0;
  IngestCounters counters_;
};

}  // namespace mife
