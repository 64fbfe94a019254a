#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/assembly/open_rows.h"
#include "core/assembly/sources.h"
#include "core/rows/rows.h"

namespace mife {

// Makes rows from single readings, for every protocol and for files.
//
// A row stands for one period of the sources' time, and holds each tag's last value in or before it.
// Periods without a reading repeat the row before, unless more than `max_fill` of them run together.
class RowAssembler {
 public:
  struct Sink {
    std::function<void(RowBatch&&)> rows;
    std::function<void(const SourceStatus&, const OpenRows::Reading&, Lateness)> late;
  };

  RowAssembler(std::size_t columns, const AssemblySettings& settings)
      : settings_(settings), last_values_(columns) {}

  void take(const Readings& readings, const Sink& sink);
  void take(const SourceGone& gone, const Sink& sink);
  void take(const Tick& tick, const Sink& sink);

  // Closes every open row.
  void flush(const Sink& sink);

  void grow(std::size_t columns) { last_values_.resize(columns); }
  void retune(const AssemblySettings& settings, const Sink& sink);

  AssemblyStatus status() const;

  void store(Fields& field);

 private:
  static constexpr std::int64_t never = INT64_MIN;

  struct LastValue {
    double value = missing;
    std::int64_t time_ns = never;
    std::uint32_t source = 0;

    void store(Fields& field) { field(1, value)(2, time_ns)(3, source); }
  };

  // Readings that have all been late, with none in time among them.
  struct LateRun {
    std::int64_t since = never;
    std::int64_t first_ns = 0;
    std::int64_t last_ns = 0;
  };

  void advance_clock(std::int64_t arrival_ns);
  void take_late(const OpenRows::Reading& reading, Lateness reason, const Sink& sink);
  void drop_rows_with_wrong_clock(const Sink& sink);
  void notice_clock_step(std::int64_t late_ns, const Sink& sink);
  void close_due_rows(const Sink& sink, bool all = false);
  void close_oldest(const Sink& sink);
  bool holds_only_first_values(const OpenRows::Row& row) const;
  void let_sources_depart(std::int64_t row_ns);
  void emit_row(std::int64_t start_ns, const Sink& sink);
  std::int64_t row_start(std::int64_t time_ns) const;

  AssemblySettings settings_;
  std::vector<LastValue> last_values_;
  Sources sources_;
  OpenRows open_;
  std::int64_t now_ns_ = never;
  std::int64_t elapsed_ = 0;  // Never goes back, and stands still while senders cannot send.
  bool is_paused_ = true;
  std::int64_t closed_ns_ = never;  // The end of the last closed row.
  std::int64_t newest_ns_ = never;
  bool is_starting_ = true;  // No row has been made since no tag had a value.
  LateRun late_run_;
  std::uint64_t clock_steps_ = 0;
  double recent_rows_ = 0;
  double recent_changed_rows_ = 0;
  RowBatch made_;
};

}  // namespace mife
