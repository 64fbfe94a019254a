#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/monitor/alarm_delay.h"
#include "core/monitor/alarm_record.h"
#include "core/monitor/alarm_settings.h"
#include "core/monitor/episodes.h"
#include "core/monitor/margin.h"
#include "core/monitor/monitor_status.h"
#include "core/monitor/presence.h"
#include "core/monitor/track_record.h"
#include "core/support/parallel.h"

namespace mife {

// Scores rows, raises alarms, and learns from the rows that are in none. A row is judged by the fit of the
// rows before it, and nothing depends on how rows are batched.
class Monitor {
 public:
  // What it is told of the stream with each call.
  struct Plant {
    const Matrix& dependence;               // Between the tags. Empty while that is not known.
    std::span<const std::size_t> left_out;  // Ascending.
    std::optional<std::chrono::nanoseconds> interval;
  };

  struct Verdicts {
    std::vector<float> score;  // Of the last rows, if there is a limit.
    std::vector<std::uint8_t> in_alarm;
    std::vector<std::uint32_t> blamed;  // As many, if `blames_each_row`.
    std::vector<Alarm> alarms;
  };

  explicit Monitor(const Parallel& parallel = serial) : parallel_(parallel) {}

  // These are not stored, and come before all else.
  void configure(const AlarmSettings& settings, std::span<const std::string> tags);
  void add_tags(std::span<const std::string> tags);
  void blame_each_row() { blames_each_row_ = true; }

  // How many of the next rows are sure to be alike in having a score or not.
  std::size_t rows_alike(std::size_t most) const;

  // A row may go on past the tags.
  Verdicts watch(RowsView rows, std::span<const std::int64_t> time_ns, std::uint64_t first_row,
                 const Plant& plant);

  // Whether the next rows are known to be normal running. Those are learned, and raise no alarm.
  void vouch(bool is_normal);
  // Fits on all that it has learned, however little.
  void settle(const Plant& plant);

  // Learns an alarm's rows. Returns why not, or nothing.
  std::string mark_normal(std::uint64_t id, const Plant& plant);

  // These two forget all but the record. A given model knows more of the plant than the rows since, so it
  // stays until as many have been learned.
  void use(MonitorModel model);
  void forget();

  const MonitorModel* model() const { return state_.model.get(); }  // Null until there is a limit.
  const AlarmRecord& record() const { return record_; }
  MonitorStatus status() const;
  static std::size_t bytes_needed(std::size_t tags);

  void store(Fields& field) { field(1, state_)(2, record_)(3, is_vouched_); }

 private:
  // The stretch that is being filled.
  struct OpenStretch {
    std::size_t rows = 0;
    double peak = 0;
    double sum = 0;  // Of the scores.
    bool has_alarm = false;

    void store(Fields& field) { field(1, rows)(2, peak)(3, sum)(4, has_alarm); }
  };

  struct State {
    History history;
    Episodes episodes;
    std::shared_ptr<const MonitorModel> model;
    BlockMaker maker;
    Scorer scorer;
    AlarmDelay delay;
    Margin margin;
    Presence presence;
    TrackRecord track_record;
    RowBatch recent;  // The open stretch, and a block with its lags before it.
    OpenStretch open;
    std::uint64_t next_row = 0;
    std::uint64_t fitted_rows = 0;  // The history's at the last fit,
    std::uint64_t next_fit = 0;     // and at the next.
    bool is_vouched_for = false;
    bool has_just_ended = false;  // The stretch before the open one was an episode's last.
    std::optional<double> score;

    void store(Fields& field);
  };

  std::size_t rows_that_follow(std::span<const std::int64_t> time_ns, std::size_t most, const Plant& plant);
  void remember(RowsView rows, std::span<const std::int64_t> time_ns, const Plant& plant);
  void judge(std::size_t rows, Verdicts& verdicts);
  void follow_alarm(std::size_t row, std::size_t rows, double score, Verdicts& verdicts);
  void close_stretch(const Plant& plant);
  void learn_stretch(const Plant& plant);
  void learn_modes(bool has_ended, const Plant& plant);
  void adopt(std::span<const std::uint64_t> ids, Alarm::State state, const Plant& plant);
  void fit_or_renew(const Plant& plant);
  void fit(const Plant& plant);
  void plan_next_fit(const Plant& plant);
  bool is_given() const { return state_.model && state_.fitted_rows == 0; }
  std::uint64_t rows_until_own() const;
  void start_scoring();
  void give_up_alarm();
  std::vector<std::size_t> hidden_tags(const Plant& plant) const;

  const Parallel& parallel_;
  AlarmSettings settings_;
  std::vector<std::string> tags_;
  std::vector<std::size_t> ignored_;
  bool blames_each_row_ = false;
  State state_;
  AlarmRecord record_;
  bool is_vouched_ = false;
  Block block_;
  BlockErrors errors_;
};

}  // namespace mife
