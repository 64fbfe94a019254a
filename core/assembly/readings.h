// The events that rows are assembled from. Each carries the daemon's clock, so that a replay needs none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Single changes from one source. A value that is not finite means bad quality.
struct Readings {
  enum class Kind : std::uint8_t {
    live,
    historical,  // Stored while the line was down. It fills rows of its own time, and says nothing about now.
    retained,    // A broker's last message, of unknown age. It counts only for a tag that has had no reading.
  };

  std::string source;
  bool is_connectionless = false;  // Only long silence will show that such a source has gone.
  std::int64_t arrival_ns = 0;
  std::vector<std::uint32_t> column;
  std::vector<std::int64_t> time_ns;
  std::vector<double> value;
  Kind kind = Kind::live;
  std::chrono::nanoseconds period{};  // If the sender knows it. It counts for a stream that has none yet.
  bool has_own_times = true;          // Otherwise some are times of arrival.
  bool is_normal = false;             // History of normal running.

  std::size_t size() const { return column.size(); }
  void add(std::uint32_t its_column, std::int64_t its_time_ns, double its_value) {
    column.push_back(its_column);
    time_ns.push_back(its_time_ns);
    value.push_back(its_value);
  }

  void store(Fields& field) {
    field(1, source)(2, is_connectionless)(3, arrival_ns)(4, column)(5, time_ns)(6, value)(7, kind)(
        8, has_own_times)(9, period)(10, is_normal);
    Fields::require(time_ns.size() == size() && value.size() == size());
  }
};

// The tags of this source, and of those whose names go on from it with a slash, become missing.
struct SourceGone {
  std::string source;
  std::int64_t arrival_ns = 0;
  // Its values are void. Those of a source that only lost its line hold again when it returns.
  bool is_dead = false;

  void store(Fields& field) { field(1, source)(2, arrival_ns)(3, is_dead); }
};

// The source has sent all that it has, as at the end of a file. It closes the open window, and the open rows
// up to its own newest. One that has sent no readings closes them all.
struct Flush {
  std::string source;
  bool settles = false;          // The rows so far were normal running, and the model settles on them.
  bool may_begin_epoch = false;  // If it had settled before.

  void store(Fields& field) { field(1, source)(2, settles)(3, may_begin_epoch); }
};

struct Tick {
  enum class Kind : std::uint8_t {
    passing,
    paused,     // Senders cannot send, so the time until the next `passing` tick is not theirs to answer for.
    restarted,  // The same, and every source has lost its line.
  };

  std::int64_t arrival_ns = 0;
  Kind kind = Kind::passing;

  void store(Fields& field) { field(1, arrival_ns)(2, kind); }
};

}  // namespace mife
