#pragma once

#include <array>

#include "core/assembly/assembly_status.h"
#include "daemon/stream/logs/feed.h"

namespace mife {

// What a stream puts out: its vectors, with their feed, and its late readings. A replay of the journal can
// make both again, so they are written in bulk, and at the latest with each tick. Network thread only.
class StreamLogs {
 public:
  using Ends = std::array<std::uint64_t, 2>;

  StreamLogs(StreamStore& store, std::shared_ptr<Feed> feed, const Threads& threads, const Task& changed);
  ~StreamLogs() { feed_->attach(nullptr); }
  StreamLogs(const StreamLogs&) = delete;
  StreamLogs& operator=(const StreamLogs&) = delete;

  Feed& feed() const { return *feed_; }
  AsyncLog& late() { return logs_[1]; }

  void advance(bool writes_all);
  void tick(Retention retention, std::uint64_t ticks);
  Ends queued_ends() const { return {logs_[0].queued_end(), logs_[1].queued_end()}; }
  bool flush_to(const Ends& ends);  // Returns whether that much is durable.

  std::vector<Damage> take_damage() { return logs_[0].take_damage(); }
  const std::string& problem() const { return logs_[logs_[0].problem().empty() ? 1 : 0].problem(); }
  bool is_behind() const;
  bool is_idle() const { return std::ranges::all_of(logs_, &AsyncLog::is_idle); }
  bool has_waited_since(std::chrono::steady_clock::time_point time) const {
    return logs_[0].has_waited_since(time);
  }

 private:
  std::shared_ptr<Feed> feed_;
  std::array<AsyncLog, 2> logs_;  // Vectors, and late readings.
  Ends trimmed_at_{};
};

Record record_of(std::vector<LateReading> readings, std::uint64_t position);
std::vector<LateReading> late_in(const Record& record);

std::string lost_vectors(std::uint64_t first, std::uint64_t end);
std::string describe_vector_hole(const Damage& hole);

}  // namespace mife
