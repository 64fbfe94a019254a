#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Readings that wait for their row to close.
class OpenRows {
 public:
  // About 100 MB. Past it, rows close without their wait, and past twice that without their sources.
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
    bool is_backlog = false;  // Its wait was over before its first reading came.
    std::vector<Reading> readings;

    void store(Fields& field) {
      field(1, start_ns)(2, first_arrival)(3, last_arrival)(4, readings)(5, is_backlog);
    }
  };

  // The row that starts here, about to get a reading.
  Row& row_at(std::int64_t start_ns, std::int64_t elapsed, bool is_backlog);
  void count_added(std::size_t readings) { readings_ += readings; }
  Row take_oldest();
  // Of the readings in the rows from this one on.
  std::vector<Reading> take_those(std::int64_t start_ns, const std::function<bool(const Reading&)>& is_meant);

  bool empty() const { return rows_.empty(); }
  const Row& oldest() const { return rows_.begin()->second; }
  const Row& newest() const { return rows_.rbegin()->second; }
  const std::map<std::int64_t, Row>& all() const { return rows_; }
  std::size_t readings() const { return readings_; }
  // With the rows' own memory, in readings.
  std::size_t load() const { return readings_ + (6 * rows_.size()); }

  void store(Fields& field) { field(1, readings_)(4, rows_); }

 private:
  std::map<std::int64_t, Row> rows_;
  std::size_t readings_ = 0;
};

}  // namespace mife
