#include "core/assembly/row_assembler.h"

#include <utility>

namespace mife {

void RowAssembler::take(const Readings& readings, const Sink& sink) {
  advance_clock(readings.arrival_ns);
  if (!has_period_ && readings.period.count() > 0) set_period(readings.period.count());
  const std::uint32_t source = sources_.id_of(readings);
  SourceStatus& status = sources_.status(source);
  const std::int64_t latest_ns = now_ns_ + settings_.max_ahead.count();
  std::int64_t newest_ns = -furthest_ns;
  for (const std::int64_t time_ns : readings.time_ns)
    newest_ns = time_ns <= latest_ns ? std::max(newest_ns, time_ns) : newest_ns;
  const std::int64_t earliest_ns = earliest_sound_time(newest_ns, status);
  const bool has_timely = newest_ns >= std::max(earliest_ns, closed_ns_);
  const bool is_retained = readings.kind == Readings::Kind::retained;

  Sources::Message message{.is_live = readings.kind == Readings::Kind::live};
  if (message.is_live && has_timely) take_back_the_future(readings, source, newest_ns, sink);
  OpenRows::Row* row = nullptr;
  std::size_t added = 0;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const OpenRows::Reading reading{readings.column[i], source, readings.time_ns[i], readings.value[i]};
    if (reading.column >= last_values_.size()) continue;
    LastValue& last = last_values_[reading.column];
    if (is_retained && (last.arrival != LastValue::Arrival::none || last.time_ns != no_time)) {
      ++status.repeated;
    } else if (reading.time_ns > latest_ns || reading.time_ns < std::max(earliest_ns, closed_ns_)) {
      const Lateness reason = reading.time_ns > latest_ns     ? Lateness::clock_ahead
                              : reading.time_ns < earliest_ns ? Lateness::clock_behind
                                                              : Lateness::late;
      message.has_missed_rows =
          take_late(reading, reason, message.is_live, has_timely, sink) || message.has_missed_rows;
    } else {
      if (row == nullptr || reading.time_ns < row->start_ns ||
          reading.time_ns - row->start_ns >= period_ns_) {
        const std::int64_t start_ns = row_start(reading.time_ns);
        row = &open_.row_at(start_ns, elapsed_, start_ns + period_ns_ + settings_.wait.count() < now_ns_);
        message.oldest_ns = std::min(message.oldest_ns, reading.time_ns);
      }
      row->readings.push_back(reading);
      last.note_timely(elapsed_);
      ++added;
    }
  }
  open_.count_added(added);
  status.readings += readings.size();
  status.waiting += added;
  if (added > 0) {
    message.newest_ns = newest_ns;
    status.lead_ns = newest_ns - now_ns_;
    late_run_ = {};
  }
  const bool has_stepped =
      message.has_missed_rows && newest_ns >= earliest_ns && newest_ns < sources_.progress_ns(source);
  sources_.hear(source, message, newest_ns_, elapsed_, settings_);
  newest_ns_ = std::max(newest_ns_, message.newest_ns);
  if (added == 0 && has_stepped) notice_clock_step(newest_ns, sink);
  drop_rows_with_wrong_clock(sink);
  close_due_rows(sink);
}

void RowAssembler::take(const SourceGone& gone, const Sink& sink) {
  advance_clock(gone.arrival_ns);
  sources_.lose(gone, elapsed_);
  close_due_rows(sink);
}

void RowAssembler::take(const Tick& tick, const Sink& sink) {
  if (tick.kind == Tick::Kind::restarted) sources_.restart(elapsed_);
  if (tick.kind == Tick::Kind::passing) advance_clock(tick.arrival_ns);
  is_paused_ = tick.kind != Tick::Kind::passing;
  if (!is_paused_) close_due_rows(sink);
}

void RowAssembler::take(const Flush& flush, const Sink& sink) {
  const std::int64_t newest_ns = flush.source.empty() ? INT64_MAX : sources_.begin_flush(flush.source);
  if (!has_period_ && !open_.empty()) choose_period(true);
  close_rows([&](const OpenRows::Row& row) { return row.start_ns <= newest_ns && give_up_waiting(row); },
             sink);
  sources_.end_flush(flush.source);
}

void RowAssembler::retune(const AssemblySettings& settings) {
  settings_ = settings;
  if (settings.period.count() > 0) set_period(settings.period.count());
}

void RowAssembler::advance_clock(std::int64_t arrival_ns) {
  arrival_ns = std::clamp<std::int64_t>(arrival_ns, 0, furthest_ns);
  if (!is_paused_ && now_ns_ != no_time) elapsed_ += std::max<std::int64_t>(0, arrival_ns - now_ns_);
  now_ns_ = arrival_ns;
  if (const std::int64_t followed_ns = std::exchange(followed_ns_, no_time); followed_ns != no_time) {
    // A file in local time may end in the future, which must not make the present late.
    if (followed_ns <= now_ns_)
      closed_ns_ = std::max(closed_ns_, followed_ns + 1);
    else
      ++clock_steps_;
  }
  sources_.lose_the_silent(elapsed_, settings_);
}

// A wrong unit shows beside other sources' times or, while there are none, beside the daemon's clock.
std::int64_t RowAssembler::earliest_sound_time(std::int64_t newest_ns, SourceStatus& source) {
  const bool is_alone = newest_ns_ == no_time && now_ns_ != furthest_ns;
  const auto unit_ns = likely_unit_ns(newest_ns, now_ns_);
  const std::int64_t earliest_ns =
      (is_alone && unit_ns ? now_ns_ : std::max(newest_ns_, newest_ns)) - wrong_clock_ns;
  source.unit_ns = newest_ns < earliest_ns ? unit_ns.value_or(0) : 0;
  return std::max(-furthest_ns + 1, earliest_ns);
}

// Returns whether it shows that a value in use has been out of date.
bool RowAssembler::take_late(OpenRows::Reading reading, Lateness reason, bool is_live, bool has_timely,
                             const Sink& sink) {
  LastValue& last = last_values_[reading.column];
  SourceStatus& status = sources_.status(reading.source);
  if (reading.time_ns == last.time_ns && is_same_value(reading.value, last.value)) {
    ++status.repeated;
    return false;
  }
  // A gateway that starts up gives each tag with the time of its last change, however long ago.
  const bool is_first = is_live && last.time_ns == no_time && last.arrival == LastValue::Arrival::none;
  const bool is_carried = is_first && has_timely && reason != Lateness::clock_ahead;
  is_carried ? static_cast<void>(++status.carried) : keep_late(reading, reason, sink);
  if (!is_live) return false;
  reading.time_ns = std::clamp(reading.time_ns, -furthest_ns, furthest_ns);
  if (is_carried || reason == Lateness::late) {
    if (reading.time_ns >= last.time_ns) last.set(reading);
    last.note_late(reading.time_ns, elapsed_);
  } else {
    last.arrival = LastValue::Arrival::late;  // It has moved on, but there is no telling when.
  }
  return !is_first || reason != Lateness::late;
}

void RowAssembler::keep_late(const OpenRows::Reading& reading, Lateness reason, const Sink& sink) {
  SourceStatus& status = sources_.status(reading.source);
  ++status.late[static_cast<std::size_t>(reason)];
  sink.late(status, reading, reason);
}

// A clock that was ahead has been set right, and its open readings would replace those that now come.
void RowAssembler::take_back_the_future(const Readings& readings, std::uint32_t source,
                                        std::int64_t newest_ns, const Sink& sink) {
  const std::int64_t margin = std::max(settings_.wait.count(), 2 * ns_per_second);
  if (sources_.progress_ns(source) <= now_ns_ + margin || std::abs(newest_ns - now_ns_) > margin / 2) return;
  std::vector<std::uint32_t> columns = readings.column;
  std::ranges::sort(columns);
  const auto is_ahead = [&](const OpenRows::Reading& open) {
    return open.source == source && open.time_ns > newest_ns &&
           std::ranges::binary_search(columns, open.column);
  };
  for (const OpenRows::Reading& reading : open_.take_those(row_start(newest_ns), is_ahead)) {
    --sources_.status(source).waiting;
    keep_late(reading, Lateness::clock_ahead, sink);
  }
}

// A source with a wrong clock can come first, and then only the others show it to be wrong.
void RowAssembler::drop_rows_with_wrong_clock(const Sink& sink) {
  while (!open_.empty() && open_.oldest().start_ns < row_start(newest_ns_ - wrong_clock_ns)) {
    for (const OpenRows::Reading& reading : open_.take_oldest().readings) {
      --sources_.status(reading.source).waiting;
      keep_late(reading, Lateness::clock_behind, sink);
    }
    sources_.stop_awaiting(newest_ns_ - wrong_clock_ns, elapsed_);
  }
}

// Once every clock has stepped back, all readings are late and keep the pace of a clock.
void RowAssembler::notice_clock_step(std::int64_t late_ns, const Sink& sink) {
  const std::int64_t patience = std::max(settings_.wait.count(), ns_per_second);
  LateRun& run = late_run_;
  const bool goes_on = run.since != no_time && late_ns >= run.last_ns - patience &&
                       late_ns - run.first_ns <= (3 * (elapsed_ - run.since)) + patience;
  if (!goes_on) run = {elapsed_, late_ns};
  run.last_ns = late_ns;
  if (elapsed_ - run.since < patience || !keeps_pace(late_ns - run.first_ns, elapsed_ - run.since)) return;
  // A quiet source may still have the right time, unless the daemon's clock has stepped too.
  if (sources_.has_any_on_time() && std::abs(now_ns_ - late_ns) > patience) return;
  take(Flush{}, sink);
  closed_ns_ = row_start(late_ns) + period_ns_;
  newest_ns_ = late_ns;
  for (LastValue& last : last_values_) last.time_ns = std::min(last.time_ns, late_ns);
  sources_.step_back_to(late_ns);
  run = {};
  ++clock_steps_;
}

AssemblyStatus RowAssembler::status() const {
  constexpr double least_rows = 100;
  AssemblyStatus status{
      .sources = sources_.status(), .waiting_readings = open_.readings(), .clock_steps = clock_steps_};
  if (has_period_) status.period = std::chrono::nanoseconds(period_ns_);
  if (newest_ns_ != no_time) status.newest_ns = newest_ns_;
  if (recent_rows_ >= least_rows && recent_changed_rows_ > 2 && recent_rows_ > 2 * recent_changed_rows_)
    status.better_period = std::chrono::nanoseconds(rounded_interval(
        period_ns_ * std::llround((recent_rows_ - 1) / (recent_changed_rows_ - 1)), INT64_MAX));
  if (open_.empty()) return status;
  // Live rows stand behind those of a backlog, so either end of the open rows tells of one.
  const OpenRows::Row& newest = open_.newest();
  const auto behind =
      sources_.furthest_behind(newest.start_ns, newest.is_backlog || open_.oldest().is_backlog);
  if (!behind) return status;
  status.awaited = status.sources[*behind].name;
  for (auto row = open_.all().upper_bound(sources_.progress_ns(*behind)); row != open_.all().end(); ++row)
    status.readings_ahead += row->second.readings.size();
  return status;
}

void RowAssembler::store(Fields& field) {
  field(1, settings_)(2, last_values_)(3, sources_)(4, open_)(5, now_ns_)(6, elapsed_)(7, is_paused_);
  field(8, closed_ns_)(9, newest_ns_)(10, is_starting_)(11, late_run_.since)(12, late_run_.first_ns);
  field(13, late_run_.last_ns)(14, clock_steps_)(15, recent_rows_)(16, recent_changed_rows_)(17, period_ns_);
  field(18, has_period_)(19, early_times_)(20, overdue_up_to_ns_)(21, overdue_checked_);
  field(22, early_ns_)(23, followed_ns_)(24, label_readings_);
  if (!field.is_loading()) return;
  if (settings_.period.count() > 0) period_ns_ = settings_.period.count();
  has_period_ = has_period_ || settings_.period.count() > 0;
  for (const auto& [start_ns, row] : open_.all()) {
    for (const OpenRows::Reading& reading : row.readings) ++sources_.status(reading.source).waiting;
  }
}

}  // namespace mife
