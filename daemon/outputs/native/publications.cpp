#include "daemon/outputs/native/publications.h"

#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {
namespace {

bool wants_row_told(const v1::Subscribe& request) {
  return request.has_since_ns() || request.only_alarms();
}

Piece owned_frame(std::string bytes) {
  const auto frame = std::make_shared<const std::string>(std::move(bytes));
  return {*frame, frame};
}

Piece gap_frame(const Chunk& gap) {
  v1::Publication publication;
  publication.mutable_gap()->set_first_row(gap.first_row);
  publication.mutable_gap()->set_rows(gap.end_row - gap.first_row);
  return owned_frame(frame_of(publication));
}

}  // namespace

Publications::Publications(std::shared_ptr<Feed> feed, const v1::Subscribe& request, Task wake)
    : feed_(std::move(feed)),
      wake_(std::move(wake)),
      only_alarms_(request.only_alarms()),
      tells_row_(wants_row_told(request)) {
  if (request.has_since_ns()) {
    seek_ = std::make_unique<TimeSeek>(feed_, request.from_row(), request.since_ns(), wake_);
  } else {
    start_at(request.has_from_row() ? request.from_row() : feed_->next_row());
  }
  if (tells_row_ && !is_at_end()) history_end_ = feed_->next_row();
}

void Publications::start_at(std::uint64_t row) {
  cursor_ = std::make_unique<Cursor>(feed_, row, Cursor::Reader::consumer, wake_);
  seek_.reset();
  if (!only_alarms_) history_end_.reset();
}

std::optional<std::vector<Piece>> Publications::next() {
  if (seek_ && seek_->advance()) {
    start_at(seek_->row());
    return std::vector{owned_frame(heartbeat())};
  }
  if (history_end_ && row() >= *history_end_) {
    history_end_.reset();
    return std::vector{owned_frame(heartbeat())};
  }
  if (seek_) return std::nullopt;
  const std::vector<Chunk> chunks = cursor_->next();
  if (chunks.empty()) return std::nullopt;
  return frames_of(chunks);
}

std::vector<Piece> Publications::frames_of(const std::vector<Chunk>& chunks) const {
  std::vector<Piece> frames;
  v1::Publication rows;
  for (const Chunk& chunk : chunks) {
    if (chunk.is_gap() || !only_alarms_) {
      frames.push_back(chunk.is_gap() ? gap_frame(chunk) : chunk.frame);
      continue;
    }
    parse_message(body_of(chunk.frame.bytes), rows);
    for (const v1::Alarm& alarm : rows.vectors().alarms()) {
      v1::Publication publication;
      *publication.mutable_alarm() = alarm;
      frames.push_back(owned_frame(frame_of(publication)));
    }
  }
  return frames;
}

std::string Publications::heartbeat() const {
  v1::Publication publication;
  v1::Heartbeat& heartbeat = *publication.mutable_heartbeat();
  heartbeat.set_next_row(feed_->next_row());
  // A stream with no vectors has no epoch yet that a consumer could resume in.
  if (feed_->next_row() > 0) heartbeat.set_epoch(feed_->epoch());
  if (tells_row_) heartbeat.set_from_row(row());
  heartbeat.set_is_seeking(seek_ != nullptr);
  return frame_of(publication);
}

std::string heartbeat_without_stream(const v1::Subscribe& request) {
  v1::Publication publication;
  v1::Heartbeat& heartbeat = *publication.mutable_heartbeat();
  if (wants_row_told(request)) heartbeat.set_from_row(request.from_row());
  heartbeat.set_is_seeking(request.has_since_ns());
  return frame_of(publication);
}

}  // namespace mife
