#include "daemon/stream/announce.h"

#include <spdlog/spdlog.h>

#include "core/assembly/times.h"
#include "daemon/base/throttled_log.h"
#include "proto/names.h"

namespace mife {

void announce_changes(const std::string& stream, const WorkStatus& before, const WorkStatus& now,
                      const ModelSettings& settings) {
  const auto warn = [&](const std::string& text) {
    warn_throttled(fmt::format("stream {}: {}", stream, text));
  };
  const ModelStatus& had = before.model;
  const ModelStatus& model = now.model;
  if (model.epoch != had.epoch) spdlog::warn("stream {}: new epoch", stream);
  if (model.width != had.width && model.width > 0)
    spdlog::info("stream {}: the model has {} components", stream, model.width);
  if (model.settled && !had.settled) spdlog::info("stream {}: settled", stream);
  if (now.monitor.watched_tags > 0 && before.monitor.watched_tags == 0)
    spdlog::info("stream {}: watching {} tags", stream, now.monitor.watched_tags);
  if (model.frozen && (!had.frozen || model.version != had.version))
    spdlog::info("stream {}: frozen on version {}", stream, model.version);
  if (!model.frozen && had.frozen) spdlog::info("stream {}: no longer frozen", stream);
  if ((model.drifted && !had.drifted) || (model.withheld != had.withheld && !model.frozen))
    warn(model.drifted || model.withheld ? describe_withholding(model, settings) : "following again");
  if (const auto period = now.assembly.period;
      period && !before.assembly.period && !now.assembly.sources.empty())
    spdlog::info("stream {}: a row for every {:g} s", stream, std::chrono::duration<double>(*period).count());
  if (now.assembly.clock_steps != before.assembly.clock_steps)
    spdlog::warn("stream {}: the sources' clock has stepped back, and rows go on from there", stream);
  if (now.assembly.better_period && !before.assembly.better_period)
    warn(describe_period(*now.assembly.better_period));
  if (now.totalisers.size() > before.totalisers.size()) warn(describe_totalisers(now.totalisers));
}

std::string describe_withholding(const ModelStatus& model, const ModelSettings& settings) {
  if (model.drifted) {
    return fmt::format(
        "drifted by {:.2f}, past max_drift {:g}, so version {} stays. A new model would hold {:.0f}% more of "
        "the remembered rows' variance: `mife model accept` takes it",
        model.drift, settings.max_drift, model.version, 100 * model.gain);
  }
  return model.settled ? fmt::format("drifting by {:.2f}, so version {} stays. Its vectors are still valid",
                                     model.drift, model.version)
                       : "the plant is at rest, so learning waits";
}

std::string describe_lateness(const SourceStatus& source, Lateness reason) {
  const std::string name(lateness_names.at(static_cast<std::size_t>(reason)));
  return reason == Lateness::clock_behind && source.unit_ns != 0
             ? name + ". " + describe_time_unit(source.unit_ns)
             : name;
}

std::string describe_time_unit(std::int64_t unit_ns) {
  return fmt::format(
      "The times lie in 1970, and are {} times too small. Set the `precision` of line protocol, or a "
      "subscription's "
      "`time_unit`, to what the source sends, such as {}",
      unit_ns == ns_per_second ? "a billion"
      : unit_ns == 1000        ? "a thousand"
                               : "a million",
      unit_ns == ns_per_second ? "s for ns"
      : unit_ns == 1000        ? "us for ns, or s for ms"
                               : "ms for ns");
}

std::string describe_period(std::chrono::duration<double> better) {
  return fmt::format("most rows repeat the one before. Set period to about {:g}s", better.count());
}

std::string describe_totalisers(const std::vector<std::string>& tags) {
  return fmt::format(
      "left out of the vectors, as they only ever rise: {}. List a totaliser under counters to use its rate",
      some_of(tags, tags.size(), 10));
}

std::string some_of(std::span<const std::string> names, std::size_t count, std::size_t most) {
  std::vector<std::string> shown(std::min(most, names.size()));
  std::ranges::transform(names.first(shown.size()), shown.begin(), in_quotes);
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     count > shown.size() ? fmt::format(" and {} more", count - shown.size()) : "");
}

}  // namespace mife
