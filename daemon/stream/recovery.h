#pragma once

#include "daemon/stream/stream_state.h"

namespace mife {

// Loads the last checkpoint and replays the journal after it, to the same vectors as if nothing had
// happened. The state is null if nothing says what the stream was. This blocks.
StreamStart recover(StreamStore store, const Parallel& parallel);

// The small snapshot that a stream is recovered from while it has no checkpoint.
std::vector<Piece> definition_snapshot(StreamDefinition definition, std::uint64_t first_epoch,
                                       std::uint64_t rows);

}  // namespace mife
