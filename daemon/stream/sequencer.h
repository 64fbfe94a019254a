#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "core/buffer/level_buffer.h"
#include "core/rows/event.h"
#include "daemon/stream/run_table.h"
#include "daemon/stream/stream_status.h"

namespace mife {

struct Request {
  Event event;
  Run run;
  std::uint64_t sequence = 0;  // 0: not numbered, so never taken for a resend.
};

// Gives the events of all of a stream's senders one order. It is the buffer's only producer.
class Sequencer {
 public:
  using Admitted = std::function<void()>;

  explicit Sequencer(LevelBuffer<Event>& buffer) : buffer_(buffer) {}

  // Calls `admitted` once the event has its place, or has proved to be a resend. Until then its
  // sender is to read no further.
  void submit(Request request, Admitted admitted, BurstMeter::Time now);

  // Call when the buffer may have room again.
  void resume(BurstMeter::Time now);

  // Releases the waiting senders without admitting their events.
  void abandon();

  std::uint64_t last_sequence(const Run& run) const { return runs_.last_sequence(run); }
  std::size_t waiting() const { return waiting_.size(); }
  const IngestCounters& counters() const { return counters_; }

 private:
  struct Waiting {
    Request request;
    Admitted admitted;
    bool counted_as_held = false;
  };

  bool admit(Waiting& waiting, BurstMeter::Time now);

  LevelBuffer<Event>& buffer_;
  std::deque<Waiting> waiting_;
  RunTable runs_;
  IngestCounters counters_;
};

}  // namespace mife
