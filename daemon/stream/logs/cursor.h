#pragma once

#include "daemon/stream/logs/feed.h"

namespace mife {

// One output's position in a stream's vectors. Network thread only.
class Cursor {
 public:
  // A probe reads on a consumer's behalf and fails as one does, but is not counted as one.
  enum class Reader : std::uint8_t { consumer, daemon, probe };

  // `wake` is called when `next` may have more to give.
  Cursor(std::shared_ptr<Feed> feed, std::uint64_t row, Reader reader, Task wake);
  ~Cursor() { feed_->cursors_.erase(this); }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  // Moves on by some chunks, with gaps where rows are gone, or by none if none are at hand. While the store
  // cannot be reached, that is logged and tried again. For a consumer, throws ProtocolError if the row cannot
  // be read for good.
  std::vector<Chunk> next();

  std::uint64_t row() const { return row_; }
  bool is_at_end() const { return row_ >= feed_->next_row(); }
  bool is_consumer() const { return reader_ == Reader::consumer; }
  void wake() const { wake_(); }

 private:
  struct LogRead {
    bool is_done = false;
    std::vector<Record> records;
    AsyncLog::Failure failure;
    std::uint64_t end_row = 0;  // Rows up to here are gone, if it finds none.
  };

  void start_read(std::uint64_t end_row);
  std::vector<Chunk> finish_read();
  void move_over(const Chunk& chunk, std::vector<Chunk>& chunks);

  std::shared_ptr<Feed> feed_;
  std::uint64_t row_;
  Reader reader_;
  Task wake_;
  std::shared_ptr<LogRead> read_;
};

}  // namespace mife
