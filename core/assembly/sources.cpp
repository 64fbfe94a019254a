#include "core/assembly/sources.h"

#include <algorithm>
#include <utility>

namespace mife {

std::uint32_t Sources::id_of(const Readings& readings) {
  const auto known = ids_.find(readings.source);
  if (known == ids_.end() && sources_.size() < max_sources) {
    ids_[readings.source] = sources_.size();
    sources_.push_back({.status = {readings.source}, .is_connectionless = readings.is_connectionless});
  }
  const std::uint32_t id = known != ids_.end() ? known->second : sources_.size() - 1;
  sources_[id].has_own_times = readings.has_own_times;
  return id;
}

void Sources::hear(std::uint32_t source, const Message& message, std::int64_t newest_ns, std::int64_t elapsed,
                   const AssemblySettings& settings) {
  Source& heard = sources_[source];
  const bool was_away = std::exchange(heard.status.is_gone, false) || heard.late_since != no_time;
  heard.heard = elapsed;
  heard.status.has_finished = false;
  if (heard.awaited == Awaited::for_all_rows) heard.awaited = Awaited::for_backlogs;
  if (message.is_timely()) {
    if (was_away) take_back(source, message, elapsed, settings.wait.count());
    note_gain(heard, message, newest_ns, elapsed, settings.wait.count());
    heard.progress_ns = std::max(heard.progress_ns, message.newest_ns);
    heard.awaited = Awaited::for_backlogs;
    heard.late_since = no_time;
    heard.status.is_late = false;
    return;
  }
  if (!message.is_live || heard.status.is_late) return;
  // After a burst of late messages, such as a resend, its values are up to date again, and only the rows so
  // far lack them. More, a wait later, show that they will not stay so.
  const bool is_new = heard.progress_ns == no_time && heard.late_since == no_time;
  if (!message.has_missed_rows && !was_away && !is_new) return;
  std::erase_if(changes_, [&](const Change& change) {
    return change.source == source && change.is_return && message.has_missed_rows;
  });
  if (message.has_missed_rows || is_new) add({source, heard.progress_ns, elapsed});
  if (message.has_missed_rows) {
    heard.status.is_late = heard.late_since != no_time && elapsed - heard.late_since >= settings.wait.count();
    if (heard.late_since == no_time) heard.late_since = elapsed;
  }
  if (!heard.status.is_late) add({source, newest_ns, elapsed, false, true});
}

void Sources::take_back(std::uint32_t source, const Message& message, std::int64_t elapsed,
                        std::int64_t wait) {
  // One that is back within the wait was never missed.
  std::erase_if(changes_, [&](const Change& change) {
    return change.source == source && !change.is_dead && !change.is_return &&
           elapsed - change.noticed <= wait;
  });
  // The time of a departure is an estimate, and cannot lie after the return.
  for (Change& change : changes_) {
    if (change.source == source && message.newest_ns > sources_[source].progress_ns)
      change.after_ns = std::min(change.after_ns, message.newest_ns - 1);
  }
}

void Sources::note_gain(Source& source, const Message& message, std::int64_t newest_ns, std::int64_t elapsed,
                        std::int64_t wait) {
  if (newest_ns == no_time || message.oldest_ns >= newest_ns - wait) return;
  const bool has_gained = source.front_ns != no_time &&
                          message.oldest_ns - source.front_ns > elapsed - source.front_elapsed + wait;
  if (has_gained || source.front_ns == no_time) last_gain_ = elapsed;
  if (!has_gained && source.front_ns != no_time && message.oldest_ns >= source.front_ns &&
      elapsed - source.front_elapsed < 20 * wait)
    return;
  source.front_ns = message.oldest_ns;
  source.front_elapsed = elapsed;
}

void Sources::lose(const SourceGone& gone, std::int64_t elapsed) {
  for (auto entry = ids_.lower_bound(gone.source);
       entry != ids_.end() && entry->first.starts_with(gone.source); ++entry) {
    const std::string_view rest = std::string_view(entry->first).substr(gone.source.size());
    if (rest.empty() || rest[0] == '/') depart(entry->second, elapsed, gone.is_dead);
  }
}

void Sources::restart(std::int64_t elapsed) {
  has_restarted_ = true;
  last_gain_ = elapsed;
  for (std::uint32_t id = 0; id < sources_.size(); ++id) {
    Source& source = sources_[id];
    if (!source.status.is_gone && source.awaited != Awaited::no_longer)
      source.awaited = Awaited::for_all_rows;
    if (!source.is_connectionless) depart(id, elapsed, false);
  }
}

void Sources::lose_the_silent(std::int64_t elapsed, const AssemblySettings& settings) {
  constexpr std::int64_t between_checks = 100'000'000;
  if (elapsed < silence_checked_ + between_checks) return;
  silence_checked_ = elapsed;
  for (std::uint32_t source = 0; source < sources_.size(); ++source) {
    const std::int64_t deadline = sources_[source].heard + settings.source_timeout.count();
    if (sources_[source].is_connectionless && elapsed > deadline) depart(source, deadline, false);
  }
}

void Sources::depart(std::uint32_t source, std::int64_t elapsed, bool is_dead) {
  Source& leaving = sources_[source];
  if (std::exchange(leaving.status.is_gone, true) && !is_dead) return;
  std::erase_if(changes_, [&](const Change& change) { return change.source == source && change.is_return; });
  // Its clock has run on since its last reading, and its values were good until now.
  add({source, leaving.progress_ns == no_time ? no_time : leaving.progress_ns + (elapsed - leaving.heard),
       elapsed, is_dead});
}

void Sources::add(const Change& change) {
  if (changes_.size() < 4 * max_sources) changes_.push_back(change);
}

std::vector<Sources::Change> Sources::take_changes(std::int64_t row_ns) {
  std::vector<Change> due;
  const auto is_due = [row_ns](const Change& change) { return change.after_ns < row_ns; };
  std::ranges::copy_if(changes_, std::back_inserter(due), is_due);
  std::erase_if(changes_, is_due);
  return due;
}

void Sources::step_back_to(std::int64_t time_ns) {
  for (Source& source : sources_) {
    source.progress_ns = std::min(source.progress_ns, time_ns);
    source.front_ns = no_time;
  }
  for (Change& change : changes_) change.after_ns = std::min(change.after_ns, time_ns);
}

std::int64_t Sources::begin_flush(const std::string& name) {
  if (!ids_.contains(name)) return INT64_MAX;
  Source& source = sources_[ids_[name]];
  source.awaited = Awaited::no_longer;
  return source.progress_ns;
}

bool Sources::has_any_on_time() const {
  return std::ranges::any_of(sources_, [](const Source& source) {
    return source.awaited == Awaited::for_all_rows ||
           (!source.status.is_gone && source.late_since == no_time && source.awaited != Awaited::no_longer);
  });
}

void Sources::end_flush(const std::string& name) {
  if (!ids_.contains(name)) return;
  Source& source = sources_[ids_[name]];
  const SourceStatus& status = source.status;
  const FlushOutcome total{status.in_rows() + status.waiting,
                           status.late[0] + status.late[1] + status.late[2]};
  source.status.flushed = {total.used - std::min(total.used, source.at_last_flush.used),
                           total.late - source.at_last_flush.late};
  source.at_last_flush = total;
  source.status.has_finished = true;
}

bool Sources::awaits_any(std::int64_t time_ns, bool is_backlog) {
  if (!is_backlog && !has_restarted_) return false;
  if (sources_[last_awaited_].holds_up(time_ns, is_backlog)) return true;
  has_restarted_ = std::ranges::count(sources_, Awaited::for_all_rows, &Source::awaited) > 0;
  const auto behind = furthest_behind(time_ns, is_backlog);
  last_awaited_ = behind.value_or(0);
  return behind.has_value();
}

std::optional<std::uint32_t> Sources::furthest_behind(std::int64_t time_ns, bool is_backlog) const {
  std::optional<std::uint32_t> behind;
  for (std::uint32_t id = 0; id < sources_.size(); ++id) {
    if (!sources_[id].holds_up(time_ns, is_backlog)) continue;
    behind = id;
    time_ns = sources_[id].progress_ns;
  }
  return behind;
}

void Sources::stop_awaiting(std::int64_t time_ns, std::int64_t silent_since) {
  for (std::uint32_t id = 0; id < sources_.size(); ++id) {
    Source& source = sources_[id];
    if (!source.holds_up(time_ns, true)) continue;
    source.awaited = Awaited::no_longer;
    // A silent source is unchanged, but one that goes on sending older times is late.
    if (source.heard <= silent_since || source.status.is_gone) continue;
    add({id, source.progress_ns, source.heard});
    if (source.late_since == no_time) source.late_since = silent_since;
  }
}

std::vector<SourceStatus> Sources::status() const {
  std::vector<SourceStatus> statuses(sources_.size());
  std::ranges::transform(sources_, statuses.begin(), &Source::status);
  return statuses;
}

void Sources::store(Fields& field) {
  field(1, sources_)(2, changes_)(3, silence_checked_)(4, last_gain_)(5, has_restarted_);
  for (std::uint32_t source = 0; field.is_loading() && source < sources_.size(); ++source)
    ids_[sources_[source].status.name] = source;
}

}  // namespace mife
