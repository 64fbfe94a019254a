#pragma once

#include <cstdint>
#include <vector>

#include "core/projection/vector_batch.h"
#include "daemon/store/store.h"

namespace mife {

namespace v1 {
class Vectors;
}

// Consecutive vectors as one frame, encoded once for all consumers.
struct Chunk {
  std::uint64_t first_row = 0;
  std::uint64_t end_row = 0;
  std::uint64_t epoch = 0;
  Piece frame;

  bool is_gap() const { return frame.bytes.empty(); }  // Its rows are no longer kept.
  std::size_t bytes_in_memory() const {
    return sizeof(Chunk) + 96 + frame.bytes.size();
  }  // With the allocator's.
};

std::vector<Chunk> chunks_of(const VectorBatch& batch, std::size_t max_bytes = std::size_t{256} << 10U);

// The part of a chunk from one of its rows on.
Chunk chunk_from(const Chunk& chunk, std::uint64_t row);

Record record_of(const Chunk& chunk);
Chunk chunk_of(const Record& record);

VectorBatch batch_of(const Chunk& chunk);
VectorBatch batch_of(const v1::Vectors& vectors);

}  // namespace mife
