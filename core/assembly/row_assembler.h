#pragma once

#include <functional>

#include "core/assembly/label_readings.h"
#include "core/assembly/last_value.h"
#include "core/assembly/sources.h"

namespace mife {

// Makes rows from single readings, for every protocol and for files.
//
// A row stands for one period of the sources' time, and holds each tag's last value in or before it. Periods
// without a reading repeat the row before, unless more than `max_fill` of them run together. Three rules
// hold:
//
//  1. Every reading is in the row of its own time, or is counted with its reason (SourceStatus).
//  2. No row shows a value whose source is known to be late, stepped or dead, or has left it out of a poll.
//  3. Only time in which senders could send counts against them, and rows wait for a source that is behind.
//
// row_assembler.cpp takes readings in, and row_closing.cpp makes the rows.
class RowAssembler {
 public:
  struct Sink {
    std::function<void(RowBatch&&)> rows;
    std::function<void(const SourceStatus&, const OpenRows::Reading&, Lateness)> late;
  };

  // As the arrival of a file's readings: no time lies ahead of it, and none passes.
  static constexpr std::int64_t from_a_file = INT64_MAX;

  RowAssembler(std::size_t columns, const AssemblySettings& settings) : last_values_(columns) {
    retune(settings);
  }

  void take(const Readings& readings, const Sink& sink);
  void take(const SourceGone& gone, const Sink& sink);
  void take(const Tick& tick, const Sink& sink);
  void take(const Flush& flush, const Sink& sink);

  bool close_one_row(const Sink& sink);  // Whether or not it is due. False if none is open.
  // The stream has had a whole row of this time.
  void follow_row_at(std::int64_t time_ns) { followed_ns_ = std::clamp(time_ns, -furthest_ns, furthest_ns); }
  void grow(std::size_t columns) { last_values_.resize(columns); }
  void retune(const AssemblySettings& settings);

  // Unless it is a state, this column has a value only in the rows in which a reading came.
  void set_label(std::size_t column) { label_column_ = column; }
  void preview_label(const LabelReadings& readings) { label_readings_ = readings; }  // Those of a whole file.

  AssemblyStatus status() const;
  void store(Fields& field);

 private:
  // Times are kept within about 125 years of 1970, so that no difference of two overflows.
  static constexpr std::int64_t furthest_ns = (std::int64_t{1} << 62U) - wrong_clock_ns;

  // Readings that have all been late, with none in time among them.
  struct LateRun {
    std::int64_t since = no_time;
    std::int64_t first_ns = 0;
    std::int64_t last_ns = 0;
  };

  void advance_clock(std::int64_t arrival_ns);
  std::int64_t earliest_sound_time(std::int64_t newest_ns, SourceStatus& source);
  bool take_late(OpenRows::Reading reading, Lateness reason, bool is_live, bool has_timely, const Sink& sink);
  void keep_late(const OpenRows::Reading& reading, Lateness reason, const Sink& sink);
  void take_back_the_future(const Readings& readings, std::uint32_t source, std::int64_t newest_ns,
                            const Sink& sink);
  void drop_rows_with_wrong_clock(const Sink& sink);
  void notice_clock_step(std::int64_t late_ns, const Sink& sink);

  void close_rows(const std::function<bool(const OpenRows::Row&)>& may_close, const Sink& sink);
  void close_due_rows(const Sink& sink);
  bool is_due(const OpenRows::Row& row);
  bool give_up_waiting(const OpenRows::Row& row);  // Always true.
  bool is_overdue(const OpenRows::Row& row);
  bool is_quiet(const OpenRows::Row& row) const;
  bool holds_every_tag(const OpenRows::Row& row) const;
  bool choose_period(bool is_last_chance);
  void set_period(std::int64_t period_ns, std::int64_t early_ns = 0);
  void close_oldest(const Sink& sink);
  bool take_values(const OpenRows::Row& row, std::int64_t start_ns, const Sink& sink);
  void settle_second_reading(const OpenRows::Reading& reading, const Sink& sink);
  bool is_before_start(const OpenRows::Row& row) const;
  bool can_fill(std::int64_t from_ns, std::int64_t to_ns) const;
  void apply_source_changes(std::int64_t row_ns);
  void emit_row(std::int64_t start_ns, const Sink& sink);
  std::int64_t row_start(std::int64_t time_ns) const {
    return time_ns - ((((time_ns + early_ns_) % period_ns_) + period_ns_) % period_ns_);
  }

  AssemblySettings settings_;
  std::int64_t period_ns_ = ns_per_second;
  std::int64_t early_ns_ = 0;  // By which a row starts before its time.
  bool has_period_ = false;    // Until then, each second with a reading is a row, and none is filled in.
  std::vector<TagTime> early_times_;  // Of those rows.
  std::vector<LastValue> last_values_;
  std::size_t label_column_ = SIZE_MAX;  // Not stored: the owner sets it.
  LabelReadings label_readings_;
  Sources sources_;
  OpenRows open_;

  std::int64_t now_ns_ = no_time;
  std::int64_t elapsed_ = 0;  // Never goes back, and stands still while senders cannot send.
  bool is_paused_ = false;
  std::int64_t closed_ns_ = no_time;    // The end of the last closed row.
  std::int64_t followed_ns_ = no_time;  // Of a whole row, until the clock can be set beside it.
  std::int64_t newest_ns_ = no_time;
  std::int64_t overdue_up_to_ns_ = no_time;
  std::int64_t overdue_checked_ = 0;
  bool is_starting_ = true;  // No row has been made since no tag had a value.
  LateRun late_run_;
  std::uint64_t clock_steps_ = 0;
  double recent_rows_ = 0;
  double recent_changed_rows_ = 0;
  RowBatch made_;
};

}  // namespace mife
