#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "daemon/publish/chunk.h"

namespace mife {

// A stream's recent vectors. Each consumer has its own position, and the feed waits for none of them.
class Feed {
 public:
  Feed(std::uint64_t first_epoch, std::size_t max_bytes)
      : first_epoch_(first_epoch), epoch_(first_epoch), max_bytes_(max_bytes) {}

  void append(Chunk chunk);

  // The next chunks at or after `row`. If the first starts later, the rows before it are gone.
  std::vector<Chunk> read(std::uint64_t row);

  // `wake` is called after each append, until `unwatch`.
  void watch(const void* consumer, std::function<void()> wake) { watchers_[consumer] = std::move(wake); }
  void unwatch(const void* consumer) { watchers_.erase(consumer); }

  std::uint64_t next_row() const { return chunks_.empty() ? 0 : chunks_.back().end_row; }
  std::uint64_t first_epoch() const { return first_epoch_; }
  std::uint64_t epoch() const { return epoch_; }
  std::uint64_t gaps() const { return gaps_; }

 private:
  std::uint64_t first_epoch_;
  std::uint64_t epoch_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t gaps_ = 0;
  std::deque<Chunk> chunks_;
  std::map<const void*, std::function<void()>> watchers_;
};

}  // namespace mife
