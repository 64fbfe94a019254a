#include "daemon/stream/stream_state.h"

namespace mife {

void StreamState::apply(const JournalEntry& entry, const Publish& publish) {
  pipeline.apply(entry.request.event, sink(publish));
  position = entry.position + 1;
}

Pipeline::Sink StreamState::sink(const Publish& publish) const {
  return [this, &publish](VectorBatch&& batch) {
    batch.epoch += epoch_offset;
    publish(chunks_of(batch));
  };
}

}  // namespace mife
