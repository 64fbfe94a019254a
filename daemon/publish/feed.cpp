#include "daemon/publish/feed.h"

#include <algorithm>

namespace mife {
namespace {

// What one consumer may have on its way, and so what a stalled one can keep alive.
constexpr std::size_t bytes_per_read = std::size_t{256} << 10U;

std::size_t bytes_held(const Chunk& chunk) {
  constexpr std::size_t allocator_overhead = 96;
  return sizeof(Chunk) + allocator_overhead + chunk.frame->size();
}

}  // namespace

void Feed::append(Chunk chunk) {
  epoch_ = chunk.epoch;
  bytes_ += bytes_held(chunk);
  chunks_.push_back(std::move(chunk));
  while (bytes_ > max_bytes_ && chunks_.size() > 1) {
    bytes_ -= bytes_held(chunks_.front());
    chunks_.pop_front();
  }
  for (const auto& [consumer, wake] : watchers_) wake();
}

std::vector<Chunk> Feed::read(std::uint64_t row) {
  std::vector<Chunk> chunks;
  std::size_t bytes = 0;
  auto next = std::ranges::upper_bound(chunks_, row, {}, &Chunk::end_row);
  for (; next != chunks_.end() && bytes < bytes_per_read; ++next) {
    chunks.push_back(chunk_from(*next, row));
    bytes += bytes_held(*next);
  }
  if (!chunks.empty() && chunks.front().first_row > row) ++gaps_;
  return chunks;
}

}  // namespace mife
