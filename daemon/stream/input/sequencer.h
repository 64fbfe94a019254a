#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "core/buffer/level_buffer.h"
#include "daemon/store/async_log.h"
#include "daemon/stream/worker/stream_state.h"
#include "daemon/stream/stream_status.h"

namespace mife {

using EntryBuffer = LevelBuffer<std::shared_ptr<const JournalEntry>>;

// Gives the events of all of a stream's senders one order. It alone feeds the journal and the buffer.
class Sequencer {
 public:
  struct Replies {
    // True once the event has its place or has proved a resend. Until then its sender is to read no
    // further, and after a false it is to submit nothing more: a later Ack would cover this request.
    std::function<void(bool)> admitted;
    Task durable;  // It may be acknowledged.
  };

  Sequencer(EntryBuffer& buffer, AsyncLog& journal, const StreamStart& start);

  void submit(Request request, Replies replies);

  // Admits what the buffer has room for, unless `paused`, and reports what has become durable.
  void advance(BurstMeter::Time now, bool paused);

  // Lets waiting senders go without admitting their events: all that can be told so, or those of one run.
  void release(const std::optional<Run>& run = {});

  // Only what is durable: a source resumes from here, and a checkpoint may hold it.
  const RunTable& runs() const { return durable_runs_; }

  std::uint64_t next_position() const { return next_position_; }
  std::size_t waiting() const { return waiting_.size(); }
  const IngestCounters& counters() const { return counters_; }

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

  bool admit(Waiting& waiting, BurstMeter::Time now);

  EntryBuffer& buffer_;
  AsyncLog& journal_;
  std::deque<Waiting> waiting_;
  std::deque<Unsynced> unsynced_;
  RunTable admitted_runs_;
  RunTable durable_runs_;
  std::uint64_t next_position_;
  std::uint64_t journaled_end_ = 0;
  IngestCounters counters_;
};

}  // namespace mife
