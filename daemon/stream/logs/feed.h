#pragma once

#include <deque>
#include <set>

#include "daemon/store/async_log.h"
#include "daemon/stream/logs/chunk.h"

namespace mife {

class Cursor;

// A stream's vectors: the recent ones in memory, and the rest in the vector log. Each output reads them
// through a Cursor, and the feed waits for none. Network thread only.
class Feed {
 public:
  Feed(std::uint64_t first_epoch, std::size_t recent_bytes)
      : first_epoch_(first_epoch), epoch_(first_epoch), recent_bytes_(recent_bytes) {}

  void attach(AsyncLog* log) { log_ = log; }
  void keep_recent(std::size_t bytes) { recent_bytes_ = bytes; }
  void append(const Chunk& chunk);
  void skip_to(std::uint64_t row) { next_row_ = row; }
  void begin_epoch(std::uint64_t epoch) { epoch_ = epoch; }  // Before it has vectors.
  void wake_cursors() const;

  std::uint64_t next_row() const { return next_row_; }
  std::uint64_t first_epoch() const { return first_epoch_; }
  std::uint64_t epoch() const { return epoch_; }
  const std::deque<Chunk>& recent() const { return recent_; }

  // These three are about consumers alone.
  std::size_t consumers() const;
  std::uint64_t rows_behind() const;  // Of the slowest.
  std::uint64_t gaps() const { return gaps_; }

 private:
  friend Cursor;

  std::uint64_t first_epoch_;
  std::uint64_t epoch_;
  std::size_t recent_bytes_;
  AsyncLog* log_ = nullptr;
  std::size_t bytes_ = 0;
  std::uint64_t next_row_ = 0;
  std::uint64_t gaps_ = 0;
  std::deque<Chunk> recent_;
  std::set<const Cursor*> cursors_;
};

}  // namespace mife
