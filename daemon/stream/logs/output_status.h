#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/support/fields.h"
#include "daemon/base/clock.h"

namespace mife {

// The run of rows with one time that ends at some row. Where the time is a key, this tells such rows apart.
struct TimeRun {
  std::int64_t time_ns = 0;
  std::uint64_t rows = 0;

  void add(std::int64_t row_time_ns) { *this = {row_time_ns, row_time_ns == time_ns ? rows + 1 : 1}; }
  bool operator==(const TimeRun&) const = default;
};

// What is stored of one output in one stream.
struct OutputPosition {
  std::uint64_t row = 0;      // The first that the peer may lack.
  bool seeks_oldest = false;  // It has not found its first row yet, so those that are gone are no loss.
  TimeRun run;                // Before `row`.
  std::uint64_t lost_rows = 0;
  std::uint64_t rejected = 0;  // Messages that were given up.

  bool operator==(const OutputPosition&) const = default;
  void store(Fields& field) {
    field(1, row)(2, seeks_oldest)(3, run.time_ns)(4, run.rows)(5, lost_rows)(6, rejected);
  }
};

struct OutputStatus {
  OutputPosition position;
  std::optional<std::uint64_t> stored_row;  // Where it would resume after a crash.
  std::uint64_t lag_rows = 0;
  double lag_s = 0;  // For how long its oldest row has waited.

  // These count from when the daemon took the stream up.
  std::uint64_t sent = 0;  // Messages.
  std::uint64_t failures = 0;
  bool is_failing = false;
  std::string last_error;
  std::string last_rejection;
  std::optional<Clock::time_point> loss_noticed;
};

using OutputStatuses = std::map<std::string, OutputStatus>;  // By the output's name.

}  // namespace mife
