#include "daemon/stream/worker/stream_state.h"

namespace mife {

void StreamState::apply(const JournalEntry& entry, const Results& outputs) {
  pipeline.apply(entry.request.event, sink(outputs));
  position = entry.position + 1;
  std::vector<LateReading> late = pipeline.take_late();
  if (late.empty()) return;
  Archive archive;
  archive(late);
  outputs.late({.position = late_records++, .payload = archive.take_pieces()});
}

Pipeline::Sink StreamState::sink(const Results& outputs) const {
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

std::vector<LateReading> late_in(const Record& record) {
  std::vector<LateReading> late;
  Archive(record.payload[0].bytes, record.version)(late);
  return late;
}

}  // namespace mife
