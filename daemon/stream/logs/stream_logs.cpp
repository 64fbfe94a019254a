#include "daemon/stream/logs/stream_logs.h"

#include <fmt/core.h>

#include "daemon/store/codec.h"

namespace mife {

StreamLogs::StreamLogs(StreamStore& store, std::shared_ptr<Feed> feed, const Threads& threads,
                       const Task& changed)
    : feed_(std::move(feed)),
      logs_{AsyncLog(std::move(store.vectors), threads.bulk_disk, threads.network, changed),
            AsyncLog(std::move(store.late), threads.bulk_disk, threads.network, changed)} {
  feed_->attach(&logs_.front());
}

void StreamLogs::advance(bool writes_all) {
  constexpr std::size_t bytes_per_write = std::size_t{1} << 20U;
  for (AsyncLog& log : logs_) {
    if (writes_all || log.queued_bytes() >= bytes_per_write) log.flush();
  }
}

// Sizes are checked as records come. Age is checked in between, often enough for its limit.
void StreamLogs::tick(Retention retention, std::uint64_t ticks) {
  const bool checks_age =
      ticks % std::clamp<std::uint64_t>(retention.age / std::chrono::seconds(8), 1, 60) == 0;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    const std::uint64_t end = logs_[i].durable_end();
    if (end > 0 && (std::exchange(trimmed_at_[i], end) != end || checks_age)) logs_[i].trim(retention);
    logs_[i].retry();
  }
  feed_->wake_cursors();  // For those whose last read failed.
}

bool StreamLogs::flush_to(const Ends& ends) {
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    if (logs_[i].durable_end() >= ends[i]) continue;
    logs_[i].flush();
    return false;
  }
  return true;
}

bool StreamLogs::is_behind() const {
  constexpr std::size_t max_unwritten_bytes = std::size_t{32} << 20U;
  return !problem().empty() ||
         std::max(logs_[0].queued_bytes(), logs_[1].queued_bytes()) > max_unwritten_bytes;
}

Record record_of(std::vector<LateReading> readings, std::uint64_t position) {
  return {.position = position, .payload = encode([&](Fields& field) { field(1, readings); })};
}

std::vector<LateReading> late_in(const Record& record) {
  std::vector<LateReading> readings;
  decode([&](Fields& field) { field(1, readings); }, StoredBytes::of(record.payload[0].bytes));
  return readings;
}

std::string lost_vectors(std::uint64_t first, std::uint64_t end) {
  return first >= end ? "No vector is lost" : fmt::format("Rows {} to {} have no vectors", first, end - 1);
}

std::string describe_vector_hole(const Damage& hole) {
  return fmt::format("the vector log is damaged, and is set aside as {}. {}", hole.place,
                     lost_vectors(hole.first, hole.end));
}

}  // namespace mife
