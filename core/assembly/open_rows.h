#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "core/assembly/assembly_settings.h"

namespace mife {

// Readings that wait for their row to close, and the rule for when it does.
class OpenRows {
 public:
  // About 100 MB. Past it the oldest rows close without their wait.
  static constexpr std::size_t max_readings = 4'000'000;

  struct Reading {
    std::uint32_t column;
    std::uint32_t source;
    std::int64_t time_ns;
    double value;

    void store(Fields& field) { field(1, column)(2, source)(3, time_ns)(4, value); }
  };

  struct Row {
    std::int64_t start_ns = 0;
    std::int64_t first_arrival = 0;  // Both on the assembler's own clock.
    std::int64_t last_arrival = 0;
    std::vector<Reading> readings;

    void store(Fields& field) { field(1, start_ns)(2, first_arrival)(3, last_arrival)(4, readings); }
  };

  // The row that starts here, about to get a reading.
  Row& row_at(std::int64_t start_ns, std::int64_t elapsed);
  void count_added(std::size_t readings) { readings_ += readings; }

  bool empty() const { return rows_.empty(); }
  std::size_t readings() const { return readings_; }
  const Row& oldest() const { return rows_.begin()->second; }
  Row take_oldest();

  // Rows close in order, each once it has had no reading for the wait. So a source that lags, or sends
  // a backlog, keeps the rows ahead of it open, but for no more than 20 waits.
  bool oldest_is_due(std::int64_t elapsed, std::int64_t now_ns, const AssemblySettings& settings);

  void store(Fields& field) { field(1, readings_)(2, overdue_up_to_ns_)(3, overdue_checked_)(4, rows_); }

 private:
  std::map<std::int64_t, Row> rows_;
  std::size_t readings_ = 0;
  std::int64_t overdue_up_to_ns_ = INT64_MIN;
  std::int64_t overdue_checked_ = 0;
};

}  // namespace mife
