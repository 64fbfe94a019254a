#include "daemon/stream/logs/time_seek.h"

#include <algorithm>

#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {
namespace {

std::optional<std::uint64_t> first_row_since(const std::vector<Chunk>& chunks, std::int64_t since_ns) {
  v1::Publication publication;
  for (const Chunk& chunk : chunks) {
    if (chunk.is_gap()) continue;
    parse_message(body_of(chunk.frame.bytes), publication);
    const auto& times = publication.vectors().time_ns();
    const auto found =
        std::ranges::find_if(times, [since_ns](std::int64_t time) { return time >= since_ns; });
    if (found != times.end()) return chunk.first_row + (found - times.begin());
  }
  return std::nullopt;
}

}  // namespace

TimeSeek::TimeSeek(std::shared_ptr<Feed> feed, std::uint64_t row, std::int64_t since_ns, Task wake)
    : feed_(std::move(feed)), since_ns_(since_ns), wake_(std::move(wake)), low_(row), high_(row), end_(row) {}

bool TimeSeek::advance() {
  for (;;) {
    if (probe_) {
      const std::vector<Chunk> chunks = probe_->next();
      if (chunks.empty()) return false;
      narrow(chunks);
    } else if (low_ < high_) {
      probe(high_ - low_ <= rows_per_read_ ? low_ : low_ + ((high_ - low_) / 2));
    } else if (match_) {
      low_ = *match_;
      return true;
    } else if (!take_new_rows()) {
      return false;
    }
  }
}

bool TimeSeek::take_new_rows() {
  low_ = high_ = end_;
  if (low_ >= feed_->next_row()) {
    waiter_ = std::make_unique<Cursor>(feed_, low_, Cursor::Reader::consumer, wake_);
    return false;
  }
  waiter_.reset();
  high_ = end_ = feed_->next_row();
  // Most seeks are for a recent time, and then never need the disk.
  if (!feed_->recent().empty() && feed_->recent().back().end_row > low_)
    probe(std::max(low_, feed_->recent().front().first_row));
  return true;
}

void TimeSeek::probe(std::uint64_t row) {
  probed_row_ = row;
  probe_ = std::make_unique<Cursor>(feed_, row, Cursor::Reader::probe, wake_);
}

void TimeSeek::narrow(const std::vector<Chunk>& chunks) {
  const auto kept = std::ranges::find_if_not(chunks, &Chunk::is_gap);
  const std::uint64_t end = probe_->row();
  const std::uint64_t first_kept = kept == chunks.end() ? end : kept->first_row;
  if (kept == chunks.end() && end < high_) return;  // The probe reads on, to the other side of the gap.
  probe_.reset();
  if (first_kept >= high_) {
    high_ = probed_row_;
    return;
  }
  rows_per_read_ = end - first_kept;
  const auto found = first_row_since(chunks, since_ns_);
  if (!found || *found >= high_) {
    low_ = std::min(end, high_);
    return;
  }
  match_ = found;
  high_ = probed_row_;
  if (*found > first_kept) low_ = high_;
}

}  // namespace mife
