#pragma once

#include "daemon/stream/worker/stream_state.h"

namespace mife {

// The small snapshot that a stream is recovered from while it has no checkpoint, or a damaged one.
struct StreamOutline {
  StreamDefinition definition;
  std::uint64_t first_epoch = 0;
  std::uint64_t position = 0;
  std::uint64_t rows = 0;
  RunTable runs;

  static StreamOutline of(const StreamState& state) {
    return {state.pipeline.definition(), state.first_epoch, state.position,
            state.pipeline.windows().rows_in()};
  }
  void persist(Archive& archive) { archive(definition, first_epoch, position, rows, runs); }
};

// Loads the last checkpoint and replays the journal after it, to the same vectors as if nothing had
// happened. The state is null if nothing says what the stream was. This blocks.
StreamStart recover(StreamStore store, const Parallel& parallel);

std::string describe_vector_hole(const Damage& hole);

}  // namespace mife
