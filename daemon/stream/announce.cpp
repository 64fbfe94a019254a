#include "daemon/stream/announce.h"

#include <spdlog/spdlog.h>

#include "daemon/base/throttled_log.h"
#include "proto/names.h"

namespace mife {
namespace {

void announce_model(const std::string& stream, const ModelStatus& before, const ModelStatus& now) {
  if (now.epoch != before.epoch) spdlog::warn("stream {}: new epoch", stream);
  if (now.width != before.width && now.width > 0)
    spdlog::info("stream {}: the model has {} components", stream, now.width);
  if (now.settled && !before.settled) spdlog::info("stream {}: settled", stream);
  if (now.frozen && (!before.frozen || now.version != before.version))
    spdlog::info("stream {}: frozen on version {}", stream, now.version);
  if (!now.frozen && before.frozen) spdlog::info("stream {}: no longer frozen", stream);
  if (now.drifted && !before.drifted) {
    warn_throttled(
        fmt::format("stream {}: drifted by {:.2f}, so the last published model stays", stream, now.drift));
  } else if (now.withheld != before.withheld && !now.frozen) {
    const char* why =
        now.settled ? "drifting, so the last published model stays" : "at rest, so learning waits";
    warn_throttled(fmt::format("stream {}: {}", stream, now.withheld ? why : "following again"));
  }
}

void announce_assembly(const std::string& stream, const AssemblyStatus& before, const AssemblyStatus& now) {
  if (now.clock_steps != before.clock_steps)
    spdlog::warn("stream {}: the sources' clock has stepped back, and rows go on from there", stream);
  if (now.better_period && !before.better_period) {
    warn_throttled(fmt::format("stream {}: most rows repeat the one before. Set period to about {:g}s",
                               stream, std::chrono::duration<double>(*now.better_period).count()));
  }
  for (std::size_t index = 0; index < now.sources.size(); ++index) {
    const SourceStatus& source = now.sources[index];
    for (std::size_t reason = 0; reason < lateness_names.size(); ++reason) {
      const bool is_first = source.late[reason] > 0 &&
                            (index >= before.sources.size() || before.sources[index].late[reason] == 0);
      if (is_first)
        warn_throttled(fmt::format("stream {}: source {} sends readings that are in no row: {}", stream,
                                   in_quotes(source.name), lateness_names[reason]));
    }
  }
}

}  // namespace

void announce_changes(const std::string& stream, const WorkStatus& before, const WorkStatus& now) {
  announce_model(stream, before.model, now.model);
  announce_assembly(stream, before.assembly, now.assembly);
  if (now.totalisers.size() > before.totalisers.size())
    warn_throttled(fmt::format("stream {}: {}", stream, describe_totalisers(now.totalisers)));
}

std::string describe_totalisers(const std::vector<std::string>& tags) {
  constexpr std::size_t shown = 10;
  std::vector<std::string> names;
  for (const std::string& tag : std::span(tags).first(std::min(shown, tags.size())))
    names.push_back(in_quotes(tag));
  return fmt::format(
      "left out of the vectors, as they only ever rise: {}{}. List a totaliser under counters to use its "
      "rate",
      fmt::join(names, ", "), tags.size() > shown ? ", ..." : "");
}

}  // namespace mife
