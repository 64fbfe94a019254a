#include "daemon/http/routes.h"

#include <nlohmann/json.hpp>

#include "daemon/stream/registry.h"

namespace mife {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const StreamStatus& stream) {
  const ModelStatus& model = stream.model;
  return {{"name", stream.name},
          {"tags", stream.tags},
          {"rows_in", stream.ingest.rows},
          {"rows_published", stream.rows_published},
          {"resends", stream.ingest.resends},
          {"gaps", stream.gaps},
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
            {"settled", model.settled},
            {"held", model.held},
            {"drifted", model.drifted},
            {"drift", model.drift}}}};
}

HttpReply health(const Registry& registry) {
  std::string problems;
  for (const StreamStatus& stream : registry.status()) {
    if (!stream.failure.empty()) problems += stream.failure + "\n";
  }
  return problems.empty() ? HttpReply{200, "ok\n"} : HttpReply{503, problems};
}

HttpReply streams(const Registry& registry) {
  Json list = Json::array();
  for (const StreamStatus& stream : registry.status()) list.push_back(json_of(stream));
  return {200, Json{{"streams", list}}.dump() + "\n", "application/json"};
}

}  // namespace

HttpReply route(std::string_view path, const Registry& registry) {
  if (path == "/healthz") return health(registry);
  if (path == "/api/v1/streams") return streams(registry);
  return {404, "not found. There are /healthz and /api/v1/streams\n"};
}

}  // namespace mife
