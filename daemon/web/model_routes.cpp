#include "config/model_file.h"
#include "config/values.h"
#include "daemon/base/json.h"
#include "daemon/web/stream_routes.h"

namespace mife {
namespace {

// What the pipeline's epochs, which count from 0, are published as.
std::uint64_t epoch_offset(const Stream& stream) {
  const WorkStatus work = stream.status().work;
  return work.epoch - work.model.epoch;
}

HttpReply versions_of(const Pipeline& pipeline, std::uint64_t offset) {
  const ModelStatus& status = pipeline.status();
  Json versions = Json::array();
  for (const ModelVersions::Version& version : pipeline.windows().versions().all()) {
    versions.push_back({{"version", version.number},
                        {"epoch", std::to_string(offset + version.epoch)},
                        {"first_row", version.first_row},
                        {"tags", version.model->tags()},
                        {"width", version.model->width()},
                        {"pinned", version.is_pinned}});
  }
  return json_reply({{"version", status.version},
                     {"epoch", std::to_string(offset + status.epoch)},
                     {"next_row", pipeline.windows().rows_out()},
                     {"frozen", status.frozen},
                     {"drifted", status.drifted},
                     {"versions", versions}});
}

std::uint64_t version_in(const HttpRequest& request) {
  return parse_count(request.parameter("version", "0"), 0, UINT64_MAX);
}

}  // namespace

void get_models(const StreamCall& call) {
  call.answer_from_pipeline(Stream::When::after_what_is_acknowledged,
                            [offset = epoch_offset(call.stream)](const Pipeline& pipeline) {
                              return versions_of(pipeline, offset);
                            });
}

void get_model(const StreamCall& call) {
  call.answer_from_pipeline(
      Stream::When::after_what_is_acknowledged,
      [name = call.stream.name(), asked = version_in(call.request)](const Pipeline& pipeline) -> HttpReply {
        try {
          const std::uint64_t number = asked != 0 ? asked : pipeline.status().version;
          if (number == 0) throw ModelRefused("there is no model until the first window is full");
          const SavedModel saved =
              SavedModel::of(*pipeline.windows().versions().get(number).model, pipeline.definition());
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
  const auto outcome = [respond = call.respond,
                        offset = epoch_offset(call.stream)](const Pipeline& pipeline) -> Task {
    const HttpReply reply = pipeline.refusal().empty() ? versions_of(pipeline, offset)
                                                       : HttpReply{409, pipeline.refusal() + "\n"};
    return [respond, reply] { respond(reply); };
  };
  Request submitted{std::move(command)};
  submitted.afterwards = outcome;
  call.stream.submit(std::move(submitted));
}

}  // namespace mife
