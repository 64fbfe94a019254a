#include "daemon/web/routes.h"

#include <algorithm>
#include <array>

#include "config/values.h"
#include "daemon/cluster/fleet.h"
#include "daemon/inputs/influx/influx_write.h"
#include "daemon/web/page_files.h"
#include "daemon/web/stream_routes.h"
#include "daemon/net/services.h"
#include "daemon/web/daemon_status.h"
#include "proto/names.h"

namespace mife {
namespace {

const HttpReply wrong_method{405, "that method is not served here\n"};

constexpr std::string_view one_stream = "/api/v1/streams/";

bool is_write(const HttpRequest& request) {
  return request.path == "/write" || request.path == "/api/v2/write";
}

bool may_look(const Access& access, const Credential& credential, const std::string& stream) {
  return access.allows(credential, Right::subscribe, stream) ||
         access.allows(credential, Right::administer, stream);
}

struct StreamRoute {
  std::string_view method;
  std::string_view path;
  void (*handle)(const StreamCall&);
  Right right = Right::subscribe;  // Who may administer a stream may also look at it.
};

// The sample and the late readings are raw readings, which consumers never get.
constexpr std::array stream_routes{
    StreamRoute{"GET", "/sample", get_sample, Right::administer},
    StreamRoute{"GET", "/late", get_late_page, Right::administer},
    StreamRoute{"GET", "/trace", get_trace},
    StreamRoute{"GET", "/structure", get_structure},
    StreamRoute{"GET", "/models", get_models},
    StreamRoute{"GET", "/model", get_model},
    StreamRoute{"POST", "/model/freeze", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/thaw", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/use", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/accept", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/reset", post_model_command, Right::administer},
};

void route_to_stream(const HttpRequest& request, std::string_view rest, const Services& services,
                     const Respond& respond) {
  const std::string name(rest.substr(0, rest.find('/')));
  const auto* route = std::ranges::find(stream_routes, rest.substr(name.size()), &StreamRoute::path);
  if (route == stream_routes.end()) return respond({404, "not found\n"});
  if (request.method != route->method) return respond(wrong_method);
  try {
    const Access& access = services.settings.access;
    if (!access.allows(request.credential, Right::administer, name))
      access.require(request.credential, route->right, name);
    Stream* stream = services.registry.find(name);
    if (stream == nullptr) return respond({404, "there is no stream " + in_quotes(name) + "\n"});
    if (!stream->failure().empty()) return respond({503, stream->failure() + "\n"});
    route->handle({*stream, request, respond});
  } catch (const BadValue& rule) {
    respond({400, "the parameter must be " + std::string(rule.what()) + "\n"});
  } catch (const ProtocolError& refused) {
    respond({403, std::string(refused.what()) + "\n"});
  }
}

DaemonStatus status_of(const Services& services) {
  return {services.registry.status(),
          {services.ingest_refusals, services.publish_refusals, services.http_refusals},
          services.registry.awaited(),
          services.reload_problems,
          services.fleet != nullptr ? std::optional(services.fleet->status()) : std::nullopt};
}

DaemonStatus visible_status(const Services& services, const Credential& credential) {
  const Access& access = services.settings.access;
  const auto is_hidden = [&](const std::string& stream) { return !may_look(access, credential, stream); };
  DaemonStatus status = status_of(services);
  std::erase_if(status.streams, [&](const StreamStatus& stream) { return is_hidden(stream.name); });
  std::erase_if(status.awaited_streams, is_hidden);
  if (status.cluster)
    std::erase_if(status.cluster->streams, [&](const auto& owned) { return is_hidden(owned.stream); });
  // Only the pattern * matches this name.
  status.shows_details = access.allows(credential, Right::administer, "");
  return status;
}

HttpReply health(const Services& services, const Credential& credential) {
  if (health_problems(status_of(services)).empty()) return {200, "ok\n"};
  const bool is_known = services.settings.access.knows(credential);
  const std::string problems = is_known ? health_problems(visible_status(services, credential)) : "";
  return {.status = 503, .body = problems.empty() ? "unhealthy\n" : problems, .is_report = true};
}

}  // namespace

void StreamCall::answer_from_pipeline(Stream::When when,
                                      std::function<HttpReply(const Pipeline&)> reply_of) const {
  stream.ask(
      [answer = respond, make = std::move(reply_of)](const Pipeline& pipeline) -> Task {
        return [answer, reply = make(pipeline)]() mutable { answer(std::move(reply)); };
      },
      when);
}

std::optional<Addressee> addressee_of(const HttpRequest& request, const Access& access) {
  Addressee addressee{.may_create = is_write(request) && request.method == "POST"};
  if (addressee.may_create) addressee.stream = stream_written_by(request);
  if (request.path.starts_with(one_stream))
    addressee.stream =
        request.path.substr(one_stream.size(), request.path.find('/', one_stream.size()) - one_stream.size());
  const bool is_allowed = addressee.may_create
                              ? access.allows(request.credential, Right::ingest, addressee.stream)
                              : may_look(access, request.credential, addressee.stream);
  return is_allowed && is_stream_name(addressee.stream) ? std::optional(addressee) : std::nullopt;
}

bool uses_body(const HttpRequest& request, const Access& access) {
  const auto addressee = addressee_of(request, access);
  return addressee &&
         (addressee->may_create || access.allows(request.credential, Right::administer, addressee->stream));
}

void route(const HttpRequest& request, Services& services, const Respond& respond) {
  const std::string_view path = request.path;
  // Influx clients ping first, and Telegraf tries to create its database.
  if (path == "/ping") return respond({204});
  if (path == "/query") return respond({200, R"({"results":[{"statement_id":0}]})", "application/json"});
  if (path.starts_with(one_stream))
    return route_to_stream(request, path.substr(one_stream.size()), services, respond);
  if (request.method != (is_write(request) ? "POST" : "GET")) return respond(wrong_method);
  if (is_write(request)) return write_line_protocol(request, services, respond);
  if (path == "/healthz") return respond(health(services, request.credential));
  if (path == "/metrics")
    return respond({200, metrics_text(visible_status(services, request.credential)),
                    "text/plain; version=0.0.4; charset=utf-8"});
  if (path == "/api/v1/streams")
    return respond({200, status_json(visible_status(services, request.credential)), "application/json"});
  respond(page_file(path).value_or(HttpReply{404, "not found\n"}));
}

}  // namespace mife
