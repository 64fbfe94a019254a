#include "daemon/stream/logs/cursor.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/base/throttled_log.h"
#include "proto/refusal.h"

namespace mife {

Cursor::Cursor(std::shared_ptr<Feed> feed, std::uint64_t row, Reader reader, Task wake)
    : feed_(std::move(feed)), row_(row), reader_(reader), wake_(std::move(wake)) {
  feed_->cursors_.insert(this);
}

std::vector<Chunk> Cursor::next() {
  // What one output may have on its way, and so what a stalled one can keep alive.
  constexpr std::size_t bytes_per_read = std::size_t{256} << 10U;
  std::vector<Chunk> chunks;
  if (read_) return read_->is_done ? finish_read() : chunks;
  const std::deque<Chunk>& recent = feed_->recent();
  const std::uint64_t first_recent = recent.empty() ? feed_->next_row() : recent.front().first_row;
  if (row_ < first_recent && feed_->log_ != nullptr && feed_->log_->is_stored()) {
    start_read(first_recent);
    return chunks;
  }
  auto chunk = std::ranges::upper_bound(recent, row_, {}, &Chunk::end_row);
  for (std::size_t bytes = 0; chunk != recent.end() && bytes < bytes_per_read;
       bytes += chunk++->bytes_in_memory())
    move_over(chunk_from(*chunk, row_), chunks);
  if (chunks.empty() && !is_at_end()) move_over({row_, feed_->next_row()}, chunks);
  return chunks;
}

void Cursor::start_read(std::uint64_t end_row) {
  read_ = std::make_shared<LogRead>();
  feed_->log_->read(row_,
                    [this, end_row, weak = std::weak_ptr(read_)](const auto& records, const auto& failure) {
                      if (weak.expired()) return;
                      *read_ = {true, records, failure, end_row};
                      wake();
                    });
}

std::vector<Chunk> Cursor::finish_read() {
  const auto read = std::exchange(read_, nullptr);
  std::vector<Chunk> chunks;
  AsyncLog::Failure& failure = read->failure;
  try {
    for (const Record& record : read->records) move_over(chunk_from(chunk_of(record), row_), chunks);
  } catch (const ProtocolError& error) {
    if (chunks.empty()) failure = {error.what()};
  }
  if (!failure.text.empty()) {
    const std::string problem = fmt::format("row {} cannot be read: {}", row_, failure.text);
    if (!failure.is_transient && (is_consumer() || reader_ == Reader::probe))
      throw ProtocolError(Refusal::unavailable, problem);
    warn_throttled(problem + (failure.is_transient ? ". It is tried again" : ". It is passed over"));
    if (failure.is_transient) return chunks;
  }
  if (chunks.empty()) move_over({row_, read->end_row}, chunks);
  return chunks;
}

void Cursor::move_over(const Chunk& chunk, std::vector<Chunk>& chunks) {
  if (chunk.first_row > row_) chunks.push_back({row_, chunk.first_row});
  feed_->gaps_ += is_consumer() && (chunk.first_row > row_ || chunk.is_gap()) ? 1 : 0;
  chunks.push_back(chunk);
  row_ = chunk.end_row;
}

}  // namespace mife
