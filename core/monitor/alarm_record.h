#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/monitor/alarm.h"
#include "core/monitor/blame.h"

namespace mife {

// A stream's latest alarms, and what it takes to explain the one that is open.
class AlarmRecord {
 public:
  static constexpr std::size_t most_alarms = 500;
  static constexpr std::size_t rows_explained =
      Block::most_rows / 2;  // Before an alarm's start, and from it.

  // The rows up to the one in hand, and how they were judged.
  struct Evidence {
    RowsView rows;
    std::span<const std::int64_t> time_ns;  // One for each, or none at all.
    std::uint64_t row;
    std::span<const std::string> names;
    const MonitorModel& model;
    const Scorer& scorer;

    Alarm::Moment moment(std::size_t rows_back = 0) const;
  };

  // These two return the notice to publish.
  const Alarm& raise(const Evidence& evidence, const Blame& blame, std::size_t rows_back, double score);
  const Alarm& end(Alarm::Moment moment);

  // For each later row of the open alarm. The blame is that of the row, if it is wanted.
  bool wants_blame() const { return !shares_.empty(); }
  void go_on(const Evidence& evidence, const std::optional<Blame>& blame, double score, bool is_last);

  // An open one then ends with the next row.
  void set_state(std::uint64_t id, Alarm::State state);

  const Alarm* open() const { return alarms_.empty() || alarms_.back().end ? nullptr : &alarms_.back(); }
  const std::vector<Alarm>& alarms() const { return alarms_; }
  std::uint64_t raised() const { return raised_; }

  void store(Fields& field) { field(1, alarms_)(2, raised_)(3, shares_)(4, sensor_votes_); }

 private:
  void add(const Blame& blame, double score);
  void explain(const Evidence& evidence);

  std::vector<Alarm> alarms_;
  std::uint64_t raised_ = 0;
  std::vector<double> shares_;  // These two are summed over the open alarm's first rows.
  double sensor_votes_ = 0;
};

}  // namespace mife
