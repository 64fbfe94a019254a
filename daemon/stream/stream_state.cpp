#include "daemon/stream/stream_state.h"

namespace mife {

void StreamState::apply(const JournalEntry& entry, const Outputs& outputs) {
  pipeline.apply(entry.request.event, sink(outputs));
  position = entry.position + 1;
  std::vector<UntimelyReading> untimely = pipeline.take_untimely();
  if (untimely.empty()) return;
  Archive archive;
  archive(untimely);
  outputs.untimely({.position = untimely_records++, .payload = archive.take_pieces()});
}

Pipeline::Sink StreamState::sink(const Outputs& outputs) const {
  return [this, &outputs](VectorBatch&& batch) {
    batch.epoch += epoch_offset;
    outputs.vectors(chunks_of(batch));
  };
}

WorkStatus StreamState::status() const {
  return {pipeline.status(),
          epoch_offset + pipeline.status().epoch,
          pipeline.assembler().status(),
          pipeline.windows().rows_in(),
          pipeline.windows().open_rows(),
          pipeline.totalisers()};
}

std::vector<UntimelyReading> untimely_in(const Record& record) {
  std::vector<UntimelyReading> untimely;
  Archive(record.payload[0].bytes, record.version)(untimely);
  return untimely;
}

}  // namespace mife
