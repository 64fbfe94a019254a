// When a RowAssembler's rows close, and what they then hold.

#include <utility>

#include "core/assembly/row_assembler.h"

namespace mife {
namespace {

// The period is chosen from no more than the first of these, so that a file gives the same one however it is
// sent.
constexpr std::size_t most_early_times = 131'072;

}  // namespace

void RowAssembler::close_rows(const std::function<bool(const OpenRows::Row&)>& may_close, const Sink& sink) {
  while (!open_.empty() && may_close(open_.oldest())) {
    if (has_period_ || !choose_period(false)) close_oldest(sink);
  }
  if (!made_.values.empty()) sink.rows(std::exchange(made_, {}));
}

void RowAssembler::close_due_rows(const Sink& sink) {
  if (!has_period_ && now_ns_ == furthest_ns && open_.readings() < most_early_times) return;
  close_rows([this](const OpenRows::Row& row) { return is_due(row); }, sink);
}

bool RowAssembler::close_one_row(const Sink& sink) {
  const std::size_t readings = open_.readings();
  close_rows([&](const OpenRows::Row& /*row*/) { return open_.readings() == readings; }, sink);
  return readings > 0;
}

bool RowAssembler::is_due(const OpenRows::Row& row) {
  if (open_.load() > 2 * OpenRows::max_readings || is_overdue(row)) return give_up_waiting(row);
  if (open_.load() > OpenRows::max_readings &&
      !sources_.awaits_any(row.start_ns + period_ns_, row.is_backlog))
    return true;
  return is_quiet(row) && !sources_.awaits_any(row.start_ns, row.is_backlog);
}

bool RowAssembler::give_up_waiting(const OpenRows::Row& row) {
  sources_.stop_awaiting(row.start_ns,
                         std::max(row.first_arrival, sources_.last_gain()) + settings_.wait.count());
  return true;
}

// Rows close in order, so a source that lags keeps those ahead of it open. Unless it is catching up, that has
// an end.
bool RowAssembler::is_overdue(const OpenRows::Row& row) {
  if (elapsed_ >= overdue_checked_ + std::max(settings_.wait.count(), ns_per_second)) {
    overdue_checked_ = elapsed_;
    overdue_up_to_ns_ = no_time;
    for (const auto& [start_ns, open] : open_.all()) {
      const std::int64_t waited = elapsed_ - std::max(open.first_arrival, sources_.last_gain());
      if (start_ns + period_ns_ <= now_ns_ &&
          waited > settings_.patience().count() + (open.is_backlog ? 0 : period_ns_))
        overdue_up_to_ns_ = start_ns;
    }
    // A sender that was held back meanwhile may be in the middle of a scan, so the newest row waits anew.
    const OpenRows::Row& newest = open_.newest();
    if (overdue_up_to_ns_ != no_time && newest.is_backlog && sources_.awaits_any(newest.start_ns, true)) {
      open_.row_at(newest.start_ns, elapsed_, true);
      overdue_up_to_ns_ = std::min(overdue_up_to_ns_, newest.start_ns - 1);
      if (&row == &newest) give_up_waiting(row);
    }
  }
  return row.start_ns <= overdue_up_to_ns_;
}

// It is over, and has had no reading for the wait.
bool RowAssembler::is_quiet(const OpenRows::Row& row) const {
  const std::int64_t wait = settings_.wait.count();
  if (elapsed_ < row.last_arrival + wait) return false;
  // A slow scan is over once it is whole, or its vector would come a period late.
  const std::int64_t last_ns = row.readings.back().time_ns;
  if (settings_.period.count() == 0 && period_ns_ > wait && wait > 0 && last_ns + wait <= now_ns_ &&
      holds_every_tag(row))
    return true;
  // A clock that runs ahead must not close rows for which the others have yet to send.
  if (row.start_ns + period_ns_ + wait > now_ns_) return false;
  // Otherwise it is over once a later one has a reading, or once its source's clock must have passed its end.
  std::int64_t over = row.last_arrival + (row.start_ns + period_ns_ - last_ns);
  if (const auto next = std::next(open_.all().begin()); next != open_.all().end())
    over = std::min(over, next->second.first_arrival);
  return elapsed_ >= over + wait;
}

bool RowAssembler::holds_every_tag(const OpenRows::Row& row) const {
  if (!has_period_ || row.readings.size() != last_values_.size()) return false;
  std::vector<bool> is_there(last_values_.size());
  return std::ranges::all_of(row.readings, [&](const OpenRows::Reading& reading) {
    const LastValue& last = last_values_[reading.column];
    const bool is_once = !is_there[reading.column];
    is_there[reading.column] = true;
    return is_once && last.source == reading.source && last.time_ns != no_time &&
           std::min(last.scan_ns, reading.time_ns - last.time_ns) > period_ns_ - (period_ns_ / 4);
  });
}

// Returns whether it could, and has moved the open readings to rows of that period.
bool RowAssembler::choose_period(bool is_last_chance) {
  std::vector<TagTime> times = early_times_;
  for (const auto& [start_ns, row] : open_.all()) {
    for (const OpenRows::Reading& reading : row.readings)
      times.push_back({reading.column, reading.time_ns, !sources_.has_own_times(reading.source)});
    if (times.size() >= most_early_times) break;
  }
  times.resize(std::min(times.size(), most_early_times));
  const ScanPace pace = ScanPace::of(times);
  // A source whose backlog is still to come may be the fastest.
  const OpenRows::Row& newest = open_.newest();
  const bool has_all_sources = !sources_.awaits_any(newest.start_ns, false);
  const bool is_urgent = pace.period_ns < period_ns_ && (pace.is_known || is_last_chance);
  if ((pace.is_known && has_all_sources) || is_urgent || times.size() == most_early_times) {
    set_period(pace.period_ns, pace.early_ns);
    return true;
  }
  if (is_last_chance) return false;
  times.resize(early_times_.size() + open_.oldest().readings.size());
  early_times_ = std::move(times);
  return false;
}

void RowAssembler::set_period(std::int64_t period_ns, std::int64_t early_ns) {
  has_period_ = true;
  early_times_ = {};
  if (std::exchange(period_ns_, period_ns) == period_ns && early_ns == 0) return;
  early_ns_ = early_ns;
  recent_rows_ = recent_changed_rows_ = 0;
  overdue_up_to_ns_ = no_time;
  for (OpenRows before = std::exchange(open_, {}); !before.empty();) {
    const OpenRows::Row old = before.take_oldest();
    for (const OpenRows::Reading& reading : old.readings)
      open_.row_at(row_start(reading.time_ns), old.last_arrival, old.is_backlog).readings.push_back(reading);
    open_.count_added(old.readings.size());
  }
}

bool RowAssembler::can_fill(std::int64_t from_ns, std::int64_t to_ns) const {
  return has_period_ && (to_ns - from_ns) / period_ns_ <= static_cast<std::int64_t>(settings_.max_fill);
}

void RowAssembler::close_oldest(const Sink& sink) {
  const OpenRows::Row row = open_.take_oldest();
  if (row.start_ns >= overdue_up_to_ns_) overdue_up_to_ns_ = no_time;
  if (!is_starting_ && can_fill(closed_ns_, row.start_ns)) {
    for (std::int64_t start_ns = row_start(closed_ns_ - 1) + period_ns_; start_ns < row.start_ns;
         start_ns += period_ns_) {
      apply_source_changes(start_ns);
      emit_row(start_ns, sink);
    }
  }
  // After a change of period, or after whole rows, a part of it may have closed already.
  const std::int64_t start_ns = std::max(row.start_ns, closed_ns_);
  apply_source_changes(start_ns);
  const bool makes_no_row = is_before_start(row);
  const bool has_changed = take_values(row, start_ns, sink);
  closed_ns_ = row.start_ns + period_ns_;
  if (makes_no_row) {
    for (const OpenRows::Reading& reading : row.readings) ++sources_.status(reading.source).carried;
    return;
  }
  recent_changed_rows_ += has_changed ? 1 : 0;
  emit_row(start_ns, sink);
}

// The times of the tags' last changes before a start-up are no history to make rows of. They show by more
// first values that follow them.
bool RowAssembler::is_before_start(const OpenRows::Row& row) const {
  const auto is_first = [this](const OpenRows::Reading& reading) {
    return last_values_[reading.column].time_ns == no_time;
  };
  if (!is_starting_ || open_.empty() || !std::ranges::all_of(row.readings, is_first)) return false;
  std::vector<bool> is_here(last_values_.size());
  for (const OpenRows::Reading& reading : row.readings) {
    if (is_here[reading.column]) return false;
    is_here[reading.column] = true;
  }
  const auto is_new = [&](const OpenRows::Reading& reading) {
    return is_first(reading) && !is_here[reading.column];
  };
  const OpenRows::Row& next = open_.oldest();
  const bool is_far =
      (next.start_ns - row.start_ns) / period_ns_ > static_cast<std::int64_t>(settings_.max_fill);
  return is_far && has_period_ ? std::ranges::any_of(next.readings, is_new)
                               : std::ranges::all_of(next.readings, is_new);
}

bool RowAssembler::take_values(const OpenRows::Row& row, std::int64_t start_ns, const Sink& sink) {
  bool has_changed = false;
  // Readings come in runs of one source.
  for (auto reading = row.readings.begin(); reading != row.readings.end();) {
    const auto first = reading;
    SourceStatus& status = sources_.status(first->source);
    for (; reading != row.readings.end() && reading->source == first->source; ++reading) {
      LastValue& last = last_values_[reading->column];
      has_changed = has_changed || !is_same_value(last.value, reading->value);
      if (last.time_ns >= start_ns) {
        settle_second_reading(*reading, sink);
      } else if (last.take(*reading) && (status.poll_ns == 0 || last.scan_ns < status.poll_ns)) {
        status.poll_ns = last.scan_ns;
      }
    }
    status.waiting -= reading - first;
    sources_.set_hidden(first->source, false);
  }
  return has_changed;
}

// The later of a tag's two readings in one row stands.
void RowAssembler::settle_second_reading(const OpenRows::Reading& reading, const Sink& sink) {
  LastValue& last = last_values_[reading.column];
  const bool stands = reading.time_ns >= last.time_ns;
  const OpenRows::Reading other =
      stands ? OpenRows::Reading{reading.column, last.source, last.time_ns, last.value} : reading;
  SourceStatus& status = sources_.status(other.source);
  if (is_same_value(last.value, reading.value)) {
    ++status.repeated;
  } else if (settings_.period.count() > 0 && sources_.has_own_times(other.source)) {
    ++status.thinned;  // As asked for. Keeping them all would push the late ones out of their log.
  } else {
    keep_late(other, Lateness::superseded, sink);
  }
  if (stands) last.set(reading);
}

void RowAssembler::apply_source_changes(std::int64_t row_ns) {
  for (const Sources::Change& change : sources_.take_changes(row_ns)) {
    const auto is_its = [&](const LastValue& last) {
      return last.source == change.source && last.time_ns != no_time;
    };
    if (!change.is_dead) sources_.set_hidden(change.source, !change.is_return);
    for (LastValue& last : last_values_) {
      if (change.is_dead && is_its(last) && last.time_ns <= change.after_ns) last = {};
    }
  }
}

void RowAssembler::emit_row(std::int64_t start_ns, const Sink& sink) {
  constexpr std::size_t cells_per_batch = 131'072;
  constexpr double rows_remembered = 4096;
  const std::int64_t end_ns = row_start(start_ns) + period_ns_;
  const std::size_t first = made_.values.size();
  made_.tags = last_values_.size();
  made_.values.resize(first + made_.tags);
  bool has_value = false;
  for (std::size_t column = 0; column < made_.tags; ++column) {
    LastValue& last = last_values_[column];
    double value = last.value;
    if (last.time_ns < start_ns && last.time_ns != no_time) {
      if (last.arrival == LastValue::Arrival::late) value = last.value = missing;
      if (sources_.is_hidden(last.source) || last.is_overdue(sources_.status(last.source).poll_ns, end_ns))
        value = missing;
    }
    made_.values[first + column] = value;
    has_value = has_value || std::isfinite(value);
  }
  is_starting_ = !has_value;
  if (!has_value) return made_.values.resize(first);
  if (label_column_ < made_.tags) {
    const LastValue& label = last_values_[label_column_];
    if (label.time_ns >= start_ns) label_readings_.add(label.time_ns, label.value);
    if (label.time_ns < start_ns && !label_readings_.is_state())
      made_.values[first + label_column_] = missing;
  }
  made_.time_ns.push_back(start_ns + early_ns_);
  if (++recent_rows_ >= rows_remembered) {
    recent_rows_ /= 2;
    recent_changed_rows_ /= 2;
  }
  if (made_.values.size() >= cells_per_batch) sink.rows(std::exchange(made_, {}));
}

}  // namespace mife
