#include "daemon/stream/logs/feed.h"

#include <algorithm>

#include "daemon/stream/logs/cursor.h"

namespace mife {

void Feed::append(const Chunk& chunk) {
  log_->queue(record_of(chunk));
  epoch_ = chunk.epoch;
  next_row_ = chunk.end_row;
  bytes_ += chunk.bytes_in_memory();
  recent_.push_back(chunk);
  while (bytes_ > recent_bytes_ && recent_.size() > 1 && recent_.front().end_row <= log_->durable_end()) {
    bytes_ -= recent_.front().bytes_in_memory();
    recent_.pop_front();
  }
  wake_cursors();
}

void Feed::wake_cursors() const {
  for (const Cursor* cursor : cursors_) {
    if (!cursor->is_at_end()) cursor->wake();
  }
}

std::size_t Feed::consumers() const {
  return std::ranges::count_if(cursors_, &Cursor::is_consumer);
}

std::uint64_t Feed::rows_behind() const {
  std::uint64_t slowest = next_row_;
  for (const Cursor* cursor : cursors_)
    slowest = cursor->is_consumer() ? std::min(slowest, cursor->row()) : slowest;
  return next_row_ - slowest;
}

}  // namespace mife
