#include "core/assembly/sources.h"

#include <algorithm>
#include <utility>

namespace mife {

std::uint32_t Sources::id_of(const Readings& readings) {
  if (const auto known = ids_.find(readings.source); known != ids_.end()) return known->second;
  if (sources_.size() < max_sources) {
    ids_[readings.source] = sources_.size();
    sources_.push_back({.status = {readings.source}, .is_connectionless = readings.is_connectionless});
  }
  return sources_.size() - 1;
}

void Sources::hear(std::uint32_t source, std::int64_t newest_ns, std::int64_t elapsed,
                   const AssemblySettings& settings) {
  Source& heard = sources_[source];
  if (std::exchange(heard.status.is_gone, false)) {
    // A line that is back within the wait was never missed.
    std::erase_if(departures_, [&](const Departure& departure) {
      return departure.source == source && !departure.is_dead &&
             elapsed - departure.noticed <= settings.wait.count();
    });
    // The time of a departure is an estimate, and cannot lie after the return.
    for (Departure& departure : departures_) {
      if (departure.source == source && newest_ns > heard.progress_ns)
        departure.after_ns = std::min(departure.after_ns, newest_ns - 1);
    }
  }
  heard.progress_ns = std::max(heard.progress_ns, newest_ns);
  heard.heard = elapsed;
}

void Sources::lose(const SourceGone& gone, std::int64_t elapsed) {
  for (auto entry = ids_.lower_bound(gone.source);
       entry != ids_.end() && entry->first.starts_with(gone.source); ++entry) {
    const std::string_view rest = std::string_view(entry->first).substr(gone.source.size());
    if (rest.empty() || rest[0] == '/') depart(entry->second, elapsed, gone.is_dead);
  }
}

void Sources::lose_all(std::int64_t elapsed) {
  for (std::uint32_t source = 0; source < sources_.size(); ++source) {
    if (!sources_[source].is_connectionless) depart(source, elapsed, false);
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
  constexpr std::size_t max_departures = 4 * max_sources;
  Source& leaving = sources_[source];
  const bool was_gone = std::exchange(leaving.status.is_gone, true);
  if ((was_gone && !is_dead) || leaving.progress_ns == INT64_MIN || departures_.size() >= max_departures)
    return;
  // Its clock has run on since its last reading, and its values were good until now.
  departures_.push_back({source, leaving.progress_ns + (elapsed - leaving.heard), elapsed, is_dead});
}

std::vector<Sources::Departure> Sources::take_departures(std::int64_t row_ns) {
  std::vector<Departure> due;
  const auto is_due = [row_ns](const Departure& departure) { return departure.after_ns < row_ns; };
  std::ranges::copy_if(departures_, std::back_inserter(due), is_due);
  std::erase_if(departures_, is_due);
  return due;
}

void Sources::step_back_to(std::int64_t time_ns) {
  for (Source& source : sources_) source.progress_ns = std::min(source.progress_ns, time_ns);
  for (Departure& departure : departures_) departure.after_ns = std::min(departure.after_ns, time_ns);
}

std::vector<SourceStatus> Sources::status() const {
  std::vector<SourceStatus> statuses(sources_.size());
  std::ranges::transform(sources_, statuses.begin(), &Source::status);
  return statuses;
}

void Sources::store(Fields& field) {
  field(1, sources_)(2, departures_)(3, silence_checked_);
  for (std::uint32_t source = 0; field.is_loading() && source < sources_.size(); ++source)
    ids_[sources_[source].status.name] = source;
}

}  // namespace mife
