#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/projection/pipeline.h"
#include "daemon/publish/chunk.h"
#include "daemon/store/store.h"
#include "daemon/stream/journal_entry.h"

namespace mife {

// All that a stream's worker knows: a function of the journal up to `position`.
struct StreamState {
  using Publish = std::function<void(std::vector<Chunk>)>;

  Pipeline pipeline;
  std::uint64_t first_epoch = 0;   // Random, so that a consumer notices a stream that was wiped.
  std::uint64_t epoch_offset = 0;  // What the pipeline's epochs, which count from 0, are published as.
  std::uint64_t position = 0;

  void apply(const JournalEntry& entry, const Publish& publish);
  void skip_to(std::uint64_t row, const Publish& publish) { pipeline.skip_to(row, sink(publish)); }
  Pipeline::Sink sink(const Publish& publish) const;

  void persist(Archive& archive) { archive(first_epoch, epoch_offset, position, pipeline); }
};

// What a stream starts from, be it new or recovered.
struct StreamStart {
  StreamStore store;  // Its parts are null if the journal is off.
  std::unique_ptr<StreamState> state;
  RunTable runs;
  bool is_new = false;
  std::vector<Chunk> unlogged;  // Vectors from the replay that the vector log lacks.
  std::uint64_t replayed_bytes = 0;
  std::vector<std::string> damage;
};

}  // namespace mife
