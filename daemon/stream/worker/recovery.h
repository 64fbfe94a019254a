#pragma once

#include "daemon/store/codec.h"
#include "daemon/stream/worker/stream_state.h"

namespace mife {

// The small snapshot that a stream is recovered from while it has no checkpoint, or a damaged one.
struct StreamOutline {
  StreamDefinition definition;
  std::uint64_t first_epoch = 0;
  std::uint64_t position = 0;
  std::uint64_t rows = 0;
  RunTable runs;

  static StreamOutline of(const StreamState& state, RunTable runs = {}) {
    return {state.pipeline.definition(), state.first_epoch, state.position,
            state.pipeline.windows().rows_in(), std::move(runs)};
  }
  void store(Fields& field) { field(1, definition)(2, first_epoch)(3, position)(4, rows)(5, runs); }
};

inline Members checkpoint_of(StreamState& state, RunTable& runs) {
  return [&](Fields& field) { field(1, state)(2, runs); };
}

struct Unreplayable : std::runtime_error {
  explicit Unreplayable(const std::string& problem)
      : std::runtime_error(problem +
                           ". Start once with `--relearn` and the stream's name to go on without it") {}
};

// Loads the last checkpoint and replays the journal after it, to the same vectors as if nothing had
// happened. The state is null if nothing says what the stream was. This blocks, and throws. Only if it
// `relearns` does it give up a model or an event that it cannot take.
StreamStart recover(StreamStore store, const Parallel& parallel, bool relearns);

}  // namespace mife
