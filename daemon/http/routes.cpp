#include "daemon/http/routes.h"

#include <nlohmann/json.hpp>

#include "daemon/stream/registry.h"
#include "daemon/stream/stream.h"
#include "mife/v1/stream.pb.h"
#include "proto/names.h"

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
          {"checkpoints", stream.checkpoints},
          {"damage", stream.damage},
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
    if (!stream.disk_problem.empty()) problems += "stream " + stream.name + ": " + stream.disk_problem + "\n";
  }
  return problems.empty() ? HttpReply{200, "ok\n"} : HttpReply{503, problems};
}

HttpReply streams(const Registry& registry) {
  Json list = Json::array();
  for (const StreamStatus& stream : registry.status()) list.push_back(json_of(stream));
  return {200, Json{{"streams", list}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n",
          "application/json"};
}

void sample(Stream& stream, const Respond& respond) {
  stream.ask([&stream, respond](const Pipeline& pipeline) -> Task {
    const RowsView rows = pipeline.sample();
    v1::Sample message;
    for (const std::string& column : pipeline.definition().columns()) message.add_tags(column);
    message.set_label(pipeline.definition().label.value_or(""));
    message.mutable_values()->Add(rows.values.data(), rows.values.data() + rows.values.size());
    HttpReply reply{200, message.SerializeAsString(), "application/x-protobuf"};
    if (rows.empty())
      reply = {409, "stream " + stream.name() + " has too few rows: its first window is not yet full\n"};
    return [respond, reply = std::move(reply)]() mutable { respond(std::move(reply)); };
  });
}

void route_to_stream(std::string_view rest, const Registry& registry, const Respond& respond) {
  const std::string name(rest.substr(0, rest.find('/')));
  Stream* stream = registry.find(name);
  if (stream == nullptr) return respond({404, "there is no stream " + in_quotes(name) + "\n"});
  if (!stream->failure().empty()) return respond({503, stream->failure() + "\n"});
  if (rest.substr(name.size()) == "/sample") return sample(*stream, respond);
  respond({404, "not found\n"});
}

}  // namespace

void route(std::string_view path, const Registry& registry, const Respond& respond) {
  constexpr std::string_view one_stream = "/api/v1/streams/";
  if (path == "/healthz") return respond(health(registry));
  if (path == "/api/v1/streams") return respond(streams(registry));
  if (path.starts_with(one_stream)) return route_to_stream(path.substr(one_stream.size()), registry, respond);
  respond({404, "not found. There are /healthz and /api/v1/streams\n"});
}

}  // namespace mife
