#pragma once

#include "daemon/base/clock.h"
#include "daemon/stream/input/sequencer.h"
#include "daemon/stream/worker/stream_state.h"

namespace mife {

// Applies a stream's durable entries to its state, a step at a time. It belongs to the thread that runs the
// step, and shares only the buffer with the network thread.
class StreamWorker {
 public:
  struct Order {
    std::uint64_t durable_end = 0;
    bool fits_recent_rows = false;
    std::vector<Query> queries;
  };

  struct Report {
    WorkStatus work;
    std::optional<RecentFit> fit;
    std::uint64_t bytes = 0;
    Clock::duration time{};
    std::vector<Task> answers;  // To commands. They are given once the status shows what they say.
    std::vector<Alarm> alarms;  // That were raised or have ended.
    std::string failure;
  };

  // `results` are called on the network thread, as they come.
  StreamWorker(std::unique_ptr<StreamState> state, EntryBuffer& buffer, Results results, Executor network)
      : state_(std::move(state)),
        buffer_(buffer),
        results_(std::move(results)),
        network_(std::move(network)) {}

  Report step(const Order& order);
  StreamState& state() { return *state_; }

 private:
  Task answer(const Query& query) const;

  std::unique_ptr<StreamState> state_;
  EntryBuffer& buffer_;
  Results results_;
  Executor network_;
};

}  // namespace mife
