// How named readings, and the time, enter a stream.
#include <spdlog/spdlog.h>

#include "daemon/stream/input/decoded.h"
#include "daemon/inputs/native/rows_decoder.h"
#include "daemon/base/throttled_log.h"
#include "daemon/base/clock.h"
#include "daemon/stream/stream.h"

namespace mife {

Catalogue::Match Stream::columns_for(std::span<const std::string> names) {
  Catalogue::Match match = catalogue_.match(names);
  if (!match.added.names.empty()) submit({match.added});
  return match;
}

std::string Stream::submit_decoded(Decoded decoded, Sequencer::Replies replies) {
  Readings& readings = decoded.readings;
  const Catalogue::Match match = columns_for(decoded.names);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const std::uint32_t column = match.columns[readings.column[i]];
    if (column == no_column) {
      const bool is_refused =
          !match.refusal.empty() && catalogue_.is_chosen(decoded.names[readings.column[i]]);
      decoded.pass_over(is_refused ? "too_many_tags" : "not_chosen");
      continue;
    }
    readings.column[kept] = column;
    readings.time_ns[kept] = readings.time_ns[i];
    readings.value[kept++] = readings.value[i];
  }
  readings.column.resize(kept);
  readings.time_ns.resize(kept);
  readings.value.resize(kept);
  for (const auto& [reason, count] : decoded.unused) count_unused(readings.source, reason, count);
  if (!match.refusal.empty())
    warn_throttled(fmt::format("stream {}: new tags are refused: {}", name_, match.refusal));
  readings.arrival_ns = now_ns();
  if (kept > 0) {
    submit({std::move(readings)}, std::move(replies));
  } else if (replies.durable) {
    replies.durable();
  }
  return match.refusal;
}

void Stream::count_unused(const std::string& source, const std::string& reason, std::uint64_t count) {
  constexpr std::size_t max_sources = 1000;
  if (count == 0) return;
  Unused& unused =
      unused_[unused_.size() < max_sources || unused_.contains(source) ? source : "others"][reason];
  unused = {unused.count + count, std::chrono::steady_clock::now()};
}

void Stream::count_late(const AssemblyStatus& before, const AssemblyStatus& now) {
  for (std::size_t index = 0; index < now.sources.size(); ++index) {
    const SourceStatus& source = now.sources[index];
    for (std::size_t reason = 0; reason < lateness_names.size(); ++reason) {
      const std::uint64_t had = index < before.sources.size() ? before.sources[index].late[reason] : 0;
      if (source.late[reason] > had)
        count_unused(source.name, std::string(lateness_names[reason]), source.late[reason] - had);
    }
  }
}

void Stream::tell_time() {
  if (catalogue_.definition().input != StreamDefinition::Input::readings || winding_down_) return;
  if (is_holding_back()) {
    if (!std::exchange(has_told_of_pause_, true)) submit({Tick{now_ns(), Tick::Kind::paused}});
    return;
  }
  has_told_of_pause_ = false;
  // With no row waiting, the clock is needed only to notice silence, and once a minute will do.
  constexpr std::uint64_t ticks_per_minute = 60;
  const auto is_present = [](const SourceStatus& source) { return !source.is_gone; };
  const bool may_fall_silent =
      ticks_ % ticks_per_minute == 0 && std::ranges::any_of(work_.assembly.sources, is_present);
  if (work_.assembly.waiting_readings > 0 || may_fall_silent) submit({Tick{now_ns()}});
}

}  // namespace mife
