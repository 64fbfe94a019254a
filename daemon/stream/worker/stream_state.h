#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/projection/pipeline.h"
#include "daemon/stream/logs/chunk.h"
#include "daemon/store/store.h"
#include "daemon/stream/input/journal_entry.h"
#include "daemon/stream/stream_status.h"

namespace mife {

// Where a worker's results go.
struct Results {
  std::function<void(std::vector<Chunk>)> vectors;
  std::function<void(Record)> late;
};

// All that a stream's worker knows: a function of the journal up to `position`.
struct StreamState {
  Pipeline pipeline;
  std::uint64_t first_epoch = 0;   // Random, so that a consumer notices a stream that was wiped.
  std::uint64_t epoch_offset = 0;  // What the pipeline's epochs, which count from 0, are published as.
  std::uint64_t position = 0;
  std::uint64_t late_records = 0;

  void apply(const JournalEntry& entry, const Results& outputs);
  void skip_to(std::uint64_t row, const Results& outputs) { pipeline.skip_to(row, sink(outputs)); }
  Pipeline::Sink sink(const Results& outputs) const;
  WorkStatus status() const;

  void persist(Archive& archive) { archive(first_epoch, epoch_offset, position, late_records, pipeline); }
};

std::vector<LateReading> late_in(const Record& record);

// What a stream starts from, be it new or recovered.
struct StreamStart {
  StreamStore store;  // Its parts are null if the journal is off.
  std::unique_ptr<StreamState> state;
  RunTable runs;
  bool is_new = false;
  std::vector<Chunk> unlogged;  // These two come from the replay, and their logs lack them.
  std::vector<Record> unlogged_late;
  std::uint64_t replayed_bytes = 0;
  std::vector<std::string> damage;
  std::vector<std::string> notes;
};

}  // namespace mife
