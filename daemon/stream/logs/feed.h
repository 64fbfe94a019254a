#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "daemon/stream/logs/chunk.h"
#include "daemon/store/async_log.h"

namespace mife {

// A stream's vectors: the recent ones in memory, and the rest in the vector log. Each consumer has
// its own position, and the feed waits for none of them.
class Feed {
 public:
  // The rows from the one asked for up to `end_row`. Those that no chunk holds are gone.
  struct Stretch {
    std::vector<Chunk> chunks;
    std::uint64_t end_row = 0;
    std::string failure;
  };

  Feed(std::uint64_t first_epoch, std::size_t recent_bytes)
      : first_epoch_(first_epoch), epoch_(first_epoch), recent_bytes_(recent_bytes) {}

  void attach(AsyncLog& log, std::uint64_t epoch, std::span<const Chunk> unlogged, std::uint64_t next_row);
  void broadcast_with(std::function<void(const Piece&)> broadcast) { broadcast_ = std::move(broadcast); }
  void keep_recent(std::size_t bytes) { recent_bytes_ = bytes; }
  void detach() { log_ = nullptr; }

  void append(const Chunk& chunk);
  void begin_epoch(std::uint64_t epoch) { epoch_ = epoch; }  // Before it has vectors.

  // Calls `done` at once, or after reading the log. It gets no rows if there are none yet.
  void read(std::uint64_t row, const std::function<void(Stretch)>& done);

  // `wake` is called after each append, until `unwatch`. A consumer is known by where it keeps its position.
  void watch(const std::uint64_t* row, Task wake) { watchers_[row] = std::move(wake); }
  void unwatch(const std::uint64_t* row) { watchers_.erase(row); }

  std::uint64_t next_row() const { return next_row_; }
  std::uint64_t first_epoch() const { return first_epoch_; }
  std::uint64_t epoch() const { return epoch_; }
  std::size_t consumers() const { return watchers_.size(); }
  std::uint64_t rows_behind() const;  // Of the slowest consumer.
  const std::deque<Chunk>& recent() const { return recent_; }

  void count_gap() { ++gaps_; }
  std::uint64_t gaps() const { return gaps_; }

 private:
  std::uint64_t first_epoch_;
  std::uint64_t epoch_;
  std::size_t recent_bytes_;
  AsyncLog* log_ = nullptr;
  std::function<void(const Piece&)> broadcast_;
  std::size_t bytes_ = 0;
  std::uint64_t next_row_ = 0;
  std::uint64_t gaps_ = 0;
  std::deque<Chunk> recent_;
  std::map<const std::uint64_t*, Task> watchers_;
};

}  // namespace mife
