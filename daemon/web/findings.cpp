#include "daemon/web/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/projection/footprint.h"
#include "core/projection/model_gain.h"
#include "daemon/stream/announce.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "proto/names.h"

namespace mife {
namespace {

using namespace std::chrono_literals;
using Findings = std::vector<Finding>;
using enum Finding::Level;

constexpr auto recently = 10min;

double seconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

bool is_idle(const StreamStatus& stream) {
  const auto patience = stream.takes_readings
                            ? std::max<Clock::duration>(1min, 3 * stream.work.assembly.period.value_or(1min))
                            : 1min;
  return !stream.notes.last_input || Clock::now() - *stream.notes.last_input > patience;
}

void find_input(const StreamStatus& stream, Findings& found) {
  if (is_idle(stream)) {
    found.push_back({warning, "no_input",
                     stream.notes.last_input ? fmt::format("no input for {:.0f} s",
                                                           seconds(Clock::now() - *stream.notes.last_input))
                                             : "no input since the daemon started"});
  }
  for (const auto& [name, problem] : stream.notes.subscriptions) {
    if (!problem.empty()) found.push_back({warning, "mqtt", fmt::format("mqtt {}: {}", name, problem)});
  }
  for (const auto& [name, notes] : stream.notes.subscription_notes) {
    if (const auto age = Clock::now() - notes.gap_noticed; !notes.gap.empty() && age < 24h)
      found.push_back(
          {warning, "mqtt_gap", fmt::format("mqtt {}, {:.0f} s ago: {}", name, seconds(age), notes.gap)});
  }
  const AssemblyStatus& assembly = stream.work.assembly;
  std::vector<std::string> gone;
  for (const SourceStatus& source : assembly.sources) {
    if (source.is_gone && !source.has_finished) gone.push_back(source.name);
  }
  if (!gone.empty())
    found.push_back(
        {warning, "source_gone", "gone, so their tags are missing: " + some_of(gone, gone.size())});
  if (assembly.waiting_readings > 0) {
    const std::string until =
        assembly.awaited
            ? fmt::format("for source {}, which is behind, or {:g} s if it does not catch up",
                          in_quotes(*assembly.awaited), seconds(stream.assembly.patience()))
            : fmt::format("for their rows to close, {:g} s after those end", seconds(stream.assembly.wait));
    found.push_back({info, "waiting", fmt::format("{} readings wait {}", assembly.waiting_readings, until)});
  }
  if (assembly.better_period) found.push_back({warning, "period", describe_period(*assembly.better_period)});
}

void find_clocks(const StreamStatus& stream, Findings& found) {
  constexpr std::size_t most = 5;
  const std::size_t before = found.size();
  for (const SourceStatus& source : stream.work.assembly.sources) {
    const std::chrono::nanoseconds lead(source.lead_ns);
    if (source.is_gone || found.size() >= before + most) continue;
    if (source.unit_ns != 0) {
      found.push_back({warning, "time_unit",
                       fmt::format("source {} is in no row. {}", in_quotes(source.name),
                                   describe_time_unit(source.unit_ns))});
    } else if (source.is_late) {
      found.push_back({warning, "source_late",
                       fmt::format("source {} keeps missing its rows, so its tags are missing. Its clock is "
                                   "behind or has stepped, or it lags by more than wait",
                                   in_quotes(source.name))});
    } else if (lead > std::max<Clock::duration>(5s, stream.work.assembly.period.value_or(0s))) {
      found.push_back(
          {warning, "clock_leads",
           fmt::format("the clock of source {} is {:.0f} s ahead, so its values are in rows that much later",
                       in_quotes(source.name), seconds(lead))});
    }
  }
}

std::string describe_mismatches(const RecentFit& fit) {
  std::vector<std::string> pairs;
  pairs.reserve(fit.mismatches.size());
  for (const auto& [tag, nearest] : fit.mismatches)
    pairs.push_back(fmt::format("{} (nearest: {})", in_quotes(tag), in_quotes(nearest)));
  return fmt::format("{}. If they are the same tags, match them with `rename`", fmt::join(pairs, ", "));
}

void find_unused(const StreamStatus& stream, Findings& found) {
  static const std::map<std::string_view, std::string_view> causes{
      {"clock_ahead", "a clock is ahead by more than max_ahead"},
      {"clock_behind", "a clock is far behind"},
      {"superseded", "a tag comes more than once in a period, so set a shorter one"},
      {"late", "readings come after their rows have closed, so send more often or raise wait"}};
  std::map<std::string_view, std::pair<std::uint64_t, std::vector<std::string>>> by_reason;
  for (const auto& [source, reasons] : stream.notes.unused) {
    for (const auto& [reason, unused] : reasons) {
      if (!unused.last || Clock::now() - *unused.last > recently || reason == "not_chosen") continue;
      by_reason[reason].first += unused.count;
      by_reason[reason].second.push_back(source);
    }
  }
  for (const auto& [reason, tally] : by_reason) {
    const auto cause = causes.find(reason);
    const bool is_known = cause != causes.end();
    found.push_back({warning, is_known ? cause->first : "unused",
                     fmt::format("{}: {} readings of {} are in no row", is_known ? cause->second : reason,
                                 tally.first, some_of(tally.second, tally.second.size()))});
  }
}

void find_flow(const StreamStatus& stream, Findings& found) {
  if (stream.senders_held > 0) {
    found.push_back(
        {warning, "held_back",
         fmt::format("senders are held back: {} requests wait, behind {} in {} of {} buffer levels",
                     stream.senders_held, describe_bytes(stream.buffered_bytes), stream.levels,
                     stream.buffer.max_levels)});
  }
  if (stream.rows_behind > 2 * stream.work.model.window)
    found.push_back({warning, "consumer_behind",
                     fmt::format("the slowest consumer is {} rows behind", stream.rows_behind)});
}

void find_outputs(const StreamStatus& stream, Findings& found) {
  constexpr double long_lag_s = 60;
  for (const auto& [name, output] : stream.outputs) {
    const std::string lag =
        fmt::format("output {} is {} rows and {:.0f} s behind", name, output.lag_rows, output.lag_s);
    if (output.is_failing) {
      found.push_back({warning, "output_failing", fmt::format("{}: {}", lag, output.last_error)});
    } else if (output.lag_s > long_lag_s) {
      found.push_back({warning, "output_behind", lag});
    }
    if (!output.loss_noticed || Clock::now() - *output.loss_noticed > 24h) continue;
    if (output.position.lost_rows > 0)
      found.push_back({warning, "output_lost",
                       fmt::format("output {} has missed {} rows, which were no longer kept", name,
                                   output.position.lost_rows)});
    if (!output.last_rejection.empty())
      found.push_back({warning, "output_rejected",
                       fmt::format("output {} has given up {} messages: {}", name, output.position.rejected,
                                   output.last_rejection)});
  }
}

void find_model(const StreamStatus& stream, Findings& found) {
  const ModelStatus& model = stream.work.model;
  if (model.version == 0) {
    found.push_back(
        {info, "warming_up", fmt::format("warming up: {} of {} rows", stream.work.open_rows, model.window)});
    return;
  }
  if (model.frozen) found.push_back({info, "frozen", fmt::format("frozen on version {}", model.version)});
  if (model.provisional && !model.frozen)
    found.push_back(
        {info, "provisional", "no dependence between the tags has shown yet, so the model is provisional"});
  if (model.drifted) found.push_back({warning, "drifted", describe_withholding(model, stream.settings)});
  if (model.withheld && !model.drifted)
    found.push_back({info, "held", describe_withholding(model, stream.settings)});
  if (model.settled && stream.settings.components.rule == Components::Rule::automatic &&
      stream.fit.explained_variance < stream.settings.retain - ModelGain::clear) {
    found.push_back(
        {info, "variance",
         fmt::format("the vectors hold {:.0f}% of the last {} rows' variance, and retain asks for {:.0f}%",
                     100 * stream.fit.explained_variance, stream.fit.rows, 100 * stream.settings.retain)});
  }
  if (!stream.work.totalisers.empty())
    found.push_back({info, "totalisers", describe_totalisers(stream.work.totalisers)});
}

void find_alarm(const StreamStatus& stream, Findings& found) {
  const MonitorStatus& monitor = stream.work.monitor;
  if (!monitor.last_alarm) return;
  const std::string summary = summary_of(*monitor.last_alarm);
  found.push_back(monitor.is_in_alarm() ? Finding{warning, "alarm", summary}
                                        : Finding{info, "last_alarm", "the last was " + summary});
}

void find_fit(const StreamStatus& stream, Findings& found) {
  const RecentFit& fit = stream.fit;
  constexpr double high_residual = 3;
  if (fit.residual > high_residual) {
    std::vector<std::string> parts;
    for (const auto& [tag, share] :
         std::span(fit.contributors).first(std::min<std::size_t>(3, fit.contributors.size())))
      parts.push_back(fmt::format("{} ({:.0f}%)", in_quotes(tag), 100 * share));
    found.push_back(
        {warning, "residual",
         fmt::format("the residual is {:.3g}, mostly from {}", fit.residual, fmt::join(parts, ", "))});
    // Where alarms say what is wrong with the plant, this is only about the vectors.
    if (stream.work.monitor.watched_tags > 0) found.back().level = info;
  }
  if (!fit.mismatches.empty() && !fit.lacks_all_tags)
    found.push_back(
        {warning, "tag_names",
         "tags of the model have no values, and others have like names: " + describe_mismatches(fit)});
  if (fit.stale_count > 0) {
    found.push_back({warning, "stale_tags",
                     fmt::format("stale, with no value or no change in the last {} rows: {}", fit.rows,
                                 some_of(fit.stale_tags, fit.stale_count))});
  }
}

}  // namespace

Findings faults_of(const StreamStatus& stream) {
  Findings found;
  if (!stream.failure.empty()) found.push_back({error, "failed", stream.failure});
  if (stream.is_stuck)
    found.push_back(
        {error, "stuck", "stuck: its worker or its disk has made no progress for longer than stuck_after"});
  if (stream.fit.lacks_all_tags)
    found.push_back({error, "wrong_tags",
                     "none of the model's tags has a value, so the vectors say nothing: " +
                         describe_mismatches(stream.fit)});
  if (!stream.disk_problem.empty()) found.push_back({error, "disk", stream.disk_problem});
  for (const auto& [name, notes] : stream.notes.subscription_notes) {
    if (notes.is_our_fault)
      found.push_back({error, "mqtt_setup",
                       fmt::format("mqtt {} cannot connect until this is mended here: {}", name,
                                   stream.notes.subscriptions.at(name))});
  }
  return found;
}

Findings findings_of(const StreamStatus& stream) {
  Findings found = faults_of(stream);
  for (const std::string& damage : stream.notes.damage) found.push_back({warning, "damage", damage});
  if (stream.tags == 0 && !stream.failure.empty()) return found;
  for (const auto find :
       {find_alarm, find_input, find_clocks, find_unused, find_flow, find_model, find_outputs, find_fit})
    find(stream, found);
  std::ranges::stable_sort(found, std::greater(), &Finding::level);
  return found;
}

Findings findings_of(const DaemonStatus& status) {
  const std::vector<std::string>& awaited_streams = status.awaited_streams;
  Findings found;
  if (status.cluster) {
    if (!status.cluster->problem.empty()) found.push_back({error, "nats", status.cluster->problem});
    for (const ClusterStatus::Ownership& owned : status.cluster->streams) {
      if (!owned.problem.empty())
        found.push_back(
            {error, "not_taken_up", fmt::format("stream {} is not served: {}", owned.stream, owned.problem)});
    }
  }
  if (!awaited_streams.empty()) {
    found.push_back({warning, "awaited",
                     "consumers wait for streams that no gateway has sent to: " +
                         some_of(awaited_streams, awaited_streams.size())});
  }
  if (!status.shows_details) return found;
  for (const std::string& problem : status.reload_problems) found.push_back({warning, "reload", problem});
  for (const Refusals& refusals : status.ports) {
    for (const Refusals::Tally& tally : refusals.by_reason) {
      if (tally.count == 0 || Clock::now() - tally.last > recently) continue;
      found.push_back({warning, "refused",
                       fmt::format("{:.0f} s ago the {} port refused {}", seconds(Clock::now() - tally.last),
                                   refusals.port, tally.last_text)});
    }
  }
  return found;
}

std::string health_problems(const DaemonStatus& status) {
  std::string problems;
  for (const Finding& finding : findings_of(status))
    problems += finding.level == error ? finding.text + "\n" : "";
  for (const StreamStatus& stream : status.streams) {
    for (const Finding& fault : faults_of(stream))
      problems += fmt::format("stream {}: {}\n", stream.name, fault.text);
  }
  return problems;
}

std::string_view state_of(const StreamStatus& stream) {
  const ModelStatus& model = stream.work.model;
  if (!stream.failure.empty() || stream.is_stuck) return "failed";
  if (stream.senders_held > 0) return "held back";
  if (model.version == 0) return "warming up";
  if (is_idle(stream)) return "idle";
  if (model.frozen) return "frozen";
  return model.drifted ? "drifted" : "running";
}

}  // namespace mife
