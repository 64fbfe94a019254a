#pragma once

#include <optional>

#include "daemon/stream/logs/time_seek.h"

namespace mife {

namespace v1 {
class Subscribe;
}

// The frames that answer one Subscribe. It knows no sockets and no clock. Network thread only.
class Publications {
 public:
  // `wake` is called when `next` may have more to give.
  Publications(std::shared_ptr<Feed> feed, const v1::Subscribe& request, Task wake);

  // Nothing if it must wait. No frames if it has passed rows that hold nothing for this consumer. Throws
  // ProtocolError if rows cannot be read for good.
  std::optional<std::vector<Piece>> next();

  // Its `from_row` counts all that `next` has given, so that must be sent first.
  std::string heartbeat() const;

  std::uint64_t row() const { return seek_ ? seek_->row() : cursor_->row(); }
  bool is_at_end() const { return row() >= feed_->next_row(); }

 private:
  void start_at(std::uint64_t row);
  std::vector<Piece> frames_of(const std::vector<Chunk>& chunks) const;

  std::shared_ptr<Feed> feed_;
  Task wake_;
  bool only_alarms_;
  bool tells_row_;
  // A consumer that wants only the history learns of its end at once, where no Vectors would show it.
  std::optional<std::uint64_t> history_end_;
  std::unique_ptr<TimeSeek> seek_;  // It has one of these two.
  std::unique_ptr<Cursor> cursor_;
};

// For a stream that does not exist yet.
std::string heartbeat_without_stream(const v1::Subscribe& request);

}  // namespace mife
