#include "config/model_file.h"
#include "config/values.h"
#include "daemon/base/json.h"
#include "daemon/web/stream_routes.h"

namespace mife {
namespace {

HttpReply versions_of(const StreamState& state) {
  const Pipeline& pipeline = state.pipeline;
  const ModelStatus status = pipeline.status();
  Json versions = Json::array();
  for (const ModelControl::Version& version : pipeline.control().versions()) {
    versions.push_back({{"version", version.number},
                        {"epoch", std::to_string(state.epoch_offset + version.epoch)},
                        {"first_row", version.first_row},
                        {"tags", version.model->tags()},
                        {"width", version.model->width()},
                        {"pinned", version.is_pinned}});
  }
  return HttpReply::json(text_of({{"version", status.version},
                                  {"epoch", std::to_string(state.epoch_offset + status.epoch)},
                                  {"next_row", pipeline.windows().rows_out()},
                                  {"frozen", status.frozen},
                                  {"drifted", status.drifted},
                                  {"versions", versions}}));
}

std::uint64_t version_in(const HttpRequest& request) {
  return parse_count(request.parameter("version", "0"), 0, UINT64_MAX);
}

}  // namespace

void get_models(const StreamCall& call) {
  call.answer(Stream::When::after_what_is_acknowledged, versions_of);
}

void get_model(const StreamCall& call) {
  call.answer(
      Stream::When::after_what_is_acknowledged,
      [name = call.stream.name(), asked = version_in(call.request)](const StreamState& state) -> HttpReply {
        const Pipeline& pipeline = state.pipeline;
        try {
          const std::uint64_t number = asked != 0 ? asked : pipeline.status().version;
          if (number == 0) throw ModelRefused("there is no model until the first window is full");
          const SavedModel saved = SavedModel::of(*pipeline.control().version(number).model,
                                                  pipeline.definition(), pipeline.monitor().model());
          return {200, encode_model(saved, name, number), "application/octet-stream"};
        } catch (const ModelRefused& refused) {
          return {409, std::string(refused.what()) + "\n"};
        }
      });
}

void post_model_command(const StreamCall& call) {
  const HttpRequest& request = call.request;
  const std::string verb = request.path.substr(request.path.rfind('/') + 1);
  ModelCommand command{
      static_cast<ModelCommand::Kind>(parse_choice(verb, {"freeze", "thaw", "use", "accept", "reset"})),
      version_in(request)};
  try {
    if (command.kind == ModelCommand::Kind::use && !request.query.contains("version"))
      command.saved = std::make_shared<const SavedModel>(decode_model(request.body));
  } catch (const BadModelFile& problem) {
    return call.respond({400, "the model is refused: " + std::string(problem.what()) + "\n"});
  }
  Request submitted{std::move(command)};
  submitted.afterwards = call.query([](const StreamState& state) {
    const std::string& refusal = state.pipeline.refusal();
    return refusal.empty() ? versions_of(state) : HttpReply{409, refusal + "\n"};
  });
  call.stream.submit(std::move(submitted));
}

}  // namespace mife
