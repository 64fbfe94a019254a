#include "core/assembly/row_assembler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mife {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;

// Further behind the others than this, a time is no backlog but a wrong clock or a wrong unit.
constexpr std::int64_t wrong_clock_ns = second_ns * 86'400 * 365 * 20;

// Times are kept within about 125 years of 1970, so that no difference of two overflows.
constexpr std::int64_t furthest_ns = (std::int64_t{1} << 62U) - wrong_clock_ns;

bool same(double one, double other) {
  return one == other || (!std::isfinite(one) && !std::isfinite(other));
}

}  // namespace

void RowAssembler::take(const Readings& readings, const Sink& sink) {
  advance_clock(readings.arrival_ns);
  const std::uint32_t source = sources_.id_of(readings);
  const std::int64_t latest_ns = now_ns_ + settings_.max_ahead.count();
  std::int64_t newest_ns = never;
  for (const std::int64_t time_ns : readings.time_ns)
    newest_ns = time_ns <= latest_ns ? std::max(newest_ns, time_ns) : newest_ns;
  newest_ns = std::max(newest_ns, -furthest_ns);
  newest_ns_ = std::max(newest_ns_, newest_ns);
  const std::int64_t earliest_ns = std::max(-furthest_ns + 1, newest_ns_ - wrong_clock_ns);

  OpenRows::Row* row = nullptr;
  std::size_t added = 0;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const OpenRows::Reading reading{readings.column[i], source, readings.time_ns[i], readings.value[i]};
    if (reading.column >= last_values_.size()) continue;
    if (reading.time_ns > latest_ns || reading.time_ns < earliest_ns) {
      take_late(reading, reading.time_ns > latest_ns ? Lateness::clock_ahead : Lateness::clock_behind, sink);
    } else if (reading.time_ns < closed_ns_) {
      take_late(reading, Lateness::late, sink);
    } else {
      if (row == nullptr || reading.time_ns < row->start_ns ||
          reading.time_ns - row->start_ns >= settings_.period.count()) {
        row = &open_.row_at(row_start(reading.time_ns), elapsed_);
      }
      row->readings.push_back(reading);
      ++added;
    }
  }
  open_.count_added(added);
  sources_.status(source).readings += readings.size();
  sources_.hear(source, newest_ns, elapsed_, settings_);
  if (added > 0) late_run_ = {};
  if (added == 0 && newest_ns >= earliest_ns) notice_clock_step(newest_ns, sink);
  drop_rows_with_wrong_clock(sink);
  close_due_rows(sink);
}

void RowAssembler::take(const SourceGone& gone, const Sink& sink) {
  advance_clock(gone.arrival_ns);
  sources_.lose(gone, elapsed_);
  close_due_rows(sink);
}

void RowAssembler::take(const Tick& tick, const Sink& sink) {
  if (tick.kind == Tick::Kind::restarted) sources_.lose_all(elapsed_);
  if (tick.kind != Tick::Kind::passing) {
    is_paused_ = true;
    return;
  }
  advance_clock(tick.arrival_ns);
  close_due_rows(sink);
}

void RowAssembler::flush(const Sink& sink) {
  close_due_rows(sink, true);
}

void RowAssembler::retune(const AssemblySettings& settings, const Sink& sink) {
  const bool changes_period = settings.period != settings_.period;
  if (changes_period) flush(sink);
  settings_ = settings;
  if (changes_period && closed_ns_ != never)
    closed_ns_ = row_start(closed_ns_ - 1) + settings_.period.count();
}

void RowAssembler::advance_clock(std::int64_t arrival_ns) {
  arrival_ns = std::clamp<std::int64_t>(arrival_ns, 0, furthest_ns);
  if (!std::exchange(is_paused_, false)) elapsed_ += std::max<std::int64_t>(0, arrival_ns - now_ns_);
  now_ns_ = arrival_ns;
  sources_.lose_the_silent(elapsed_, settings_);
}

void RowAssembler::take_late(const OpenRows::Reading& reading, Lateness reason, const Sink& sink) {
  LastValue& last = last_values_[reading.column];
  // A gateway that starts up gives each tag with the time of its last change, however long ago.
  const bool is_start_up =
      reason != Lateness::clock_ahead && (last.time_ns == never || sources_.is_hidden(last.source));
  const bool is_repeat = reading.time_ns == last.time_ns && same(reading.value, last.value);
  if (is_start_up) sources_.set_hidden(reading.source, false);
  if (is_repeat) return;
  if (reading.time_ns >= last.time_ns && (is_start_up || reason == Lateness::late)) {
    last = {reading.value, std::max(reading.time_ns, -furthest_ns), reading.source};
    if (is_start_up) return;
  } else if (reason != Lateness::late) {
    last.value = missing;  // It has moved on, but there is no telling when.
  }
  SourceStatus& status = sources_.status(reading.source);
  ++status.late[static_cast<std::size_t>(reason)];
  sink.late(status, reading, reason);
}

// A source with a wrong clock can come first, and then only the others show it to be wrong.
void RowAssembler::drop_rows_with_wrong_clock(const Sink& sink) {
  while (!open_.empty() && open_.oldest().start_ns < row_start(newest_ns_ - wrong_clock_ns)) {
    for (const OpenRows::Reading& reading : open_.take_oldest().readings)
      take_late(reading, Lateness::clock_behind, sink);
  }
}

// After a step back, all readings are late and keep the pace of a clock. A backlog comes faster.
void RowAssembler::notice_clock_step(std::int64_t late_ns, const Sink& sink) {
  constexpr std::int64_t fastest_pace = 3;
  const std::int64_t patience = std::max(settings_.wait.count(), second_ns);
  LateRun& run = late_run_;
  const bool keeps_pace = run.since != never && late_ns >= run.last_ns - patience &&
                          late_ns - run.first_ns <= (fastest_pace * (elapsed_ - run.since)) + patience;
  if (!keeps_pace) run = {elapsed_, late_ns};
  run.last_ns = late_ns;
  const bool is_ticking = fastest_pace * (late_ns - run.first_ns) >= elapsed_ - run.since;
  if (elapsed_ - run.since < patience || !is_ticking) return;
  flush(sink);
  closed_ns_ = row_start(late_ns) + settings_.period.count();
  newest_ns_ = late_ns;
  for (LastValue& last : last_values_) last.time_ns = std::min(last.time_ns, late_ns);
  sources_.step_back_to(late_ns);
  run = {};
  ++clock_steps_;
}

void RowAssembler::close_due_rows(const Sink& sink, bool all) {
  while (!open_.empty() && (all || open_.oldest_is_due(elapsed_, now_ns_, settings_))) close_oldest(sink);
  if (!made_.values.empty()) sink.rows(std::exchange(made_, {}));
}

void RowAssembler::close_oldest(const Sink& sink) {
  const std::int64_t period = settings_.period.count();
  const auto can_fill = [&](std::int64_t from_ns, std::int64_t to_ns) {
    return (to_ns - from_ns) / period <= static_cast<std::int64_t>(settings_.max_fill);
  };
  const OpenRows::Row row = open_.take_oldest();
  if (!is_starting_ && can_fill(closed_ns_, row.start_ns)) {
    for (std::int64_t start_ns = closed_ns_; start_ns < row.start_ns; start_ns += period) {
      let_sources_depart(start_ns);
      emit_row(start_ns, sink);
    }
  }
  let_sources_depart(row.start_ns);
  const bool may_be_start_up = is_starting_ && holds_only_first_values(row);
  bool changed = false;
  for (const OpenRows::Reading& reading : row.readings) {
    LastValue& last = last_values_[reading.column];
    sources_.set_hidden(reading.source, false);
    if (reading.time_ns < last.time_ns) continue;
    changed = changed || !same(last.value, reading.value);
    last = {reading.value, reading.time_ns, reading.source};
  }
  closed_ns_ = row.start_ns + period;
  // The times of the tags' last changes before a start-up are no history to make rows of.
  if (may_be_start_up && !open_.empty() &&
      (holds_only_first_values(open_.oldest()) || !can_fill(closed_ns_, open_.oldest().start_ns)))
    return;
  recent_changed_rows_ += changed ? 1 : 0;
  emit_row(row.start_ns, sink);
}

bool RowAssembler::holds_only_first_values(const OpenRows::Row& row) const {
  return std::ranges::all_of(row.readings, [this](const OpenRows::Reading& reading) {
    return last_values_[reading.column].time_ns == never;
  });
}

void RowAssembler::let_sources_depart(std::int64_t row_ns) {
  for (const Sources::Departure& departure : sources_.take_departures(row_ns)) {
    const auto is_its = [&](const LastValue& last) {
      return last.source == departure.source && last.time_ns != never;
    };
    const auto came_after = [&](const LastValue& last) {
      return is_its(last) && last.time_ns > departure.after_ns;
    };
    if (!departure.is_dead && std::ranges::none_of(last_values_, came_after))
      sources_.set_hidden(departure.source, true);
    for (LastValue& last : last_values_) {
      if (departure.is_dead && is_its(last) && !came_after(last)) last = {};
    }
  }
}

void RowAssembler::emit_row(std::int64_t start_ns, const Sink& sink) {
  constexpr std::size_t cells_per_batch = 131'072;
  constexpr double rows_remembered = 4096;
  const std::size_t first = made_.values.size();
  made_.tags = last_values_.size();
  made_.values.resize(first + last_values_.size());
  bool has_value = false;
  for (std::size_t column = 0; column < last_values_.size(); ++column) {
    const double value =
        sources_.is_hidden(last_values_[column].source) ? missing : last_values_[column].value;
    made_.values[first + column] = value;
    has_value = has_value || std::isfinite(value);
  }
  is_starting_ = !has_value;
  if (!has_value) {
    made_.values.resize(first);
    return;
  }
  made_.time_ns.push_back(start_ns);
  if (++recent_rows_ >= rows_remembered) {
    recent_rows_ /= 2;
    recent_changed_rows_ /= 2;
  }
  if (made_.values.size() >= cells_per_batch) sink.rows(std::exchange(made_, {}));
}

std::int64_t RowAssembler::row_start(std::int64_t time_ns) const {
  const std::int64_t period = settings_.period.count();
  return time_ns - (((time_ns % period) + period) % period);
}

AssemblyStatus RowAssembler::status() const {
  constexpr double least_rows = 100;
  AssemblyStatus status{
      .sources = sources_.status(), .waiting_readings = open_.readings(), .clock_steps = clock_steps_};
  if (recent_rows_ >= least_rows && recent_changed_rows_ > 2 && recent_rows_ > 2 * recent_changed_rows_) {
    status.better_period = settings_.period * std::llround((recent_rows_ - 1) / (recent_changed_rows_ - 1));
  }
  return status;
}

void RowAssembler::store(Fields& field) {
  field(1, settings_)(2, last_values_)(3, sources_)(4, open_)(5, now_ns_)(6, elapsed_)(7, is_paused_);
  field(8, closed_ns_)(9, newest_ns_)(10, is_starting_)(11, late_run_.since)(12, late_run_.first_ns);
  field(13, late_run_.last_ns)(14, clock_steps_)(15, recent_rows_)(16, recent_changed_rows_);
}

}  // namespace mife
