#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/projection/pipeline.h"
#include "daemon/store/store.h"
#include "daemon/stream/input/journal_entry.h"
#include "daemon/stream/logs/chunk.h"
#include "daemon/stream/logs/output_positions.h"
#include "daemon/stream/worker/work_status.h"

namespace mife {

// Where a worker's results go.
struct Results {
  std::function<void(std::vector<Chunk>)> vectors;
  std::function<void(Record)> late;
  std::function<void(Alarm)> alarm = [](const Alarm&) {};  // Beside its place in the vectors.
};

// All that a stream's worker knows: a function of the journal up to `position`.
struct StreamState {
  Pipeline pipeline;
  std::uint64_t first_epoch = 0;   // Random, so that a consumer notices a stream that was wiped.
  std::uint64_t epoch_offset = 0;  // What the pipeline's epochs, which count from 0, are published as.
  std::uint64_t position = 0;
  std::uint64_t late_records = 0;

  void apply(const JournalEntry& entry, const Results& results);
  void skip_to(std::uint64_t row, const Results& results) { pipeline.skip_to(row, sink(results)); }
  Pipeline::Sink sink(const Results& results) const;
  WorkStatus status() const;

  void store(Fields& field) {
    field(1, first_epoch)(2, epoch_offset)(3, position)(4, late_records)(5, pipeline);
  }
};

// What a stream starts from, be it new or recovered.
struct StreamStart {
  StreamStore store;  // Its parts are null if the journal is off.
  std::unique_ptr<StreamState> state;
  RunTable runs;
  StoredPositions outputs;
  bool is_new = false;
  bool is_outdated = false;     // Some of it is stored in an older format.
  std::vector<Chunk> unlogged;  // These two come from the replay, and their logs lack them.
  std::vector<Record> unlogged_late;
  std::uint64_t replayed_bytes = 0;
  std::vector<std::string> damage;
  std::vector<std::string> notes;
};

}  // namespace mife
