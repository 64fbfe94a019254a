#include "daemon/stream/logs/feed.h"

#include <algorithm>

namespace mife {
namespace {

// What one consumer may have on its way, and so what a stalled one can keep alive.
constexpr std::size_t bytes_per_read = std::size_t{256} << 10U;

std::size_t bytes_in_memory(const Chunk& chunk) {
  constexpr std::size_t allocator_overhead = 96;
  return sizeof(Chunk) + allocator_overhead + chunk.frame.bytes.size();
}

}  // namespace

void Feed::attach(AsyncLog& log, std::uint64_t epoch, std::span<const Chunk> unlogged,
                  std::uint64_t next_row) {
  log_ = &log;
  for (const Chunk& chunk : unlogged) append(chunk);
  epoch_ = epoch;
  next_row_ = next_row;
}

void Feed::append(const Chunk& chunk) {
  log_->queue(record_of(chunk));
  if (broadcast_) broadcast_(chunk.frame);
  epoch_ = chunk.epoch;
  next_row_ = chunk.end_row;
  bytes_ += bytes_in_memory(chunk);
  recent_.push_back(chunk);
  while (bytes_ > recent_bytes_ && recent_.size() > 1 && recent_.front().end_row <= log_->durable_end()) {
    bytes_ -= bytes_in_memory(recent_.front());
    recent_.pop_front();
  }
  for (const auto& [consumer, wake] : watchers_) wake();
}

std::uint64_t Feed::rows_behind() const {
  std::uint64_t slowest = next_row_;
  for (const auto& [row, wake] : watchers_) slowest = std::min(slowest, *row);
  return next_row_ - slowest;
}

void Feed::read(std::uint64_t row, const std::function<void(Stretch)>& done) {
  const std::uint64_t first_recent = recent_.empty() ? next_row_ : recent_.front().first_row;
  if (row < first_recent && log_ != nullptr && log_->is_stored()) {
    log_->read(row,
               [row, first_recent, done](const std::vector<Record>& records, const std::string& failure) {
                 Stretch stretch{.end_row = first_recent, .failure = failure};
                 for (const Record& record : records)
                   stretch.chunks.push_back(chunk_from(chunk_of(record), row));
                 if (!stretch.chunks.empty()) stretch.end_row = stretch.chunks.back().end_row;
                 done(std::move(stretch));
               });
    return;
  }
  Stretch stretch{.end_row = std::max(row, next_row_)};
  std::size_t bytes = 0;
  auto next = std::ranges::upper_bound(recent_, row, {}, &Chunk::end_row);
  for (; next != recent_.end() && bytes < bytes_per_read; ++next) {
    stretch.chunks.push_back(chunk_from(*next, row));
    stretch.end_row = next->end_row;
    bytes += bytes_in_memory(*next);
  }
  done(std::move(stretch));
}

}  // namespace mife
