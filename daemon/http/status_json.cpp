#include "daemon/http/status_json.h"

namespace mife {

UnusedCounts all_unused(const StreamStatus& stream) {
  UnusedCounts unused = stream.unused;
  for (const SourceStatus& source : stream.work.assembly.sources) {
    for (std::size_t reason = 0; reason < untimely_names.size(); ++reason) {
      if (source.untimely[reason] > 0)
        unused[source.name][std::string(untimely_names[reason])] = source.untimely[reason];
    }
  }
  return unused;
}

Json json_of(const StreamStatus& stream) {
  const ModelStatus& model = stream.work.model;
  const AssemblyStatus& assembly = stream.work.assembly;
  Json sources = Json::array();
  for (const SourceStatus& source : assembly.sources)
    sources.push_back({{"name", source.name}, {"gone", source.is_gone}, {"readings", source.readings}});
  return {{"name", stream.name},
          {"tags", stream.tags},
          {"rows_in", stream.rows_in()},
          {"rows_published", stream.rows_published},
          {"resends", stream.ingest.resends},
          {"consumers", stream.consumers},
          {"gaps", stream.gaps},
          {"checkpoints", stream.checkpoints},
          {"damage", stream.damage},
          {"totalisers", stream.work.totalisers},
          {"sources", sources},
          {"mqtt", stream.links},
          {"unused", all_unused(stream)},
          {"waiting_readings", assembly.waiting_readings},
          {"suggested_period_s", assembly.better_period
                                     ? Json(std::chrono::duration<double>(*assembly.better_period).count())
                                     : Json()},
          {"buffer",
           {{"levels", stream.levels},
            {"peak_levels", stream.ingest.peak_levels},
            {"bytes", stream.buffered_bytes},
            {"senders_held", stream.senders_held},
            {"held_slow", stream.ingest.held_slow},
            {"held_at_cap", stream.ingest.held_at_cap}}},
          {"model",
           {{"version", model.version},
            {"width", model.width},
            {"provisional", model.provisional},
            {"settled", model.settled},
            {"held", model.held},
            {"drifted", model.drifted},
            {"drift", model.drift}}}};
}

}  // namespace mife
