#pragma once

#include <optional>

#include "daemon/stream/logs/cursor.h"

namespace mife {

// Finds the first kept row that has a time or a later one, by bisection, and waits for it if there is none
// yet. Network thread only.
//
// Times may step back, so that several rows reach the time from an earlier one. It then finds any of these,
// which may be one that is yet to come.
class TimeSeek {
 public:
  // Rows before `row` are left out. `wake` is called when `advance` may get further.
  TimeSeek(std::shared_ptr<Feed> feed, std::uint64_t row, std::int64_t since_ns, Task wake);

  // Returns whether the row is found. Throws ProtocolError if the log cannot be read for good.
  bool advance();

  // The rows before it are ruled out. In the end it is the row that was sought.
  std::uint64_t row() const { return low_; }

 private:
  bool take_new_rows();
  void probe(std::uint64_t row);
  void narrow(const std::vector<Chunk>& chunks);

  std::shared_ptr<Feed> feed_;
  std::int64_t since_ns_;
  Task wake_;
  std::uint64_t low_;  // The rows in [low_, high_) are open.
  std::uint64_t high_;
  std::optional<std::uint64_t> match_;  // The first kept row from `high_` on, if that reaches the time.
  std::uint64_t end_;                   // Of the rows that this round of bisection began with.
  std::uint64_t probed_row_ = 0;
  std::uint64_t rows_per_read_ = 0;
  std::unique_ptr<Cursor> probe_;
  std::unique_ptr<Cursor> waiter_;  // Reads nothing. New rows wake it, and the status counts it.
};

}  // namespace mife
