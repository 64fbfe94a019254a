#include "daemon/stream/worker/stream_state.h"

#include "daemon/stream/logs/stream_logs.h"

namespace mife {

void StreamState::apply(const JournalEntry& entry, const Results& results) {
  pipeline.apply(entry.request.event, sink(results));
  position = entry.position + 1;
  std::vector<LateReading> late = pipeline.take_late();
  if (late.empty()) return;
  results.late(record_of(std::move(late), late_records++));
}

Pipeline::Sink StreamState::sink(const Results& results) const {
  return [this, &results](VectorBatch&& batch) {
    batch.epoch += epoch_offset;
    results.vectors(chunks_of(batch));
    for (Alarm& alarm : batch.alarms) results.alarm(std::move(alarm));
  };
}

WorkStatus StreamState::status() const {
  return {position,
          pipeline.status(),
          epoch_offset + pipeline.status().epoch,
          pipeline.assembler().status(),
          pipeline.windows().rows_in(),
          pipeline.windows().rows_out(),
          pipeline.windows().open_rows(),
          pipeline.totalisers(),
          pipeline.monitor().status()};
}

}  // namespace mife
