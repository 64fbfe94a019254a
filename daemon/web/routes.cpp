#include "daemon/web/routes.h"

#include <algorithm>
#include <array>

#include "config/values.h"
#include "daemon/inputs/influx/influx_write.h"
#include "daemon/web/page_files.h"
#include "daemon/web/stream_routes.h"
#include "proto/names.h"

namespace mife {

struct StreamRoute {
  std::string_view method;
  std::string_view path;
  void (*handle)(const StreamCall&);
  Right right = Right::subscribe;  // Who may administer a stream may also look at it.
};

namespace {

const HttpReply wrong_method{405, "that method is not served here\n"};

constexpr std::string_view one_stream = "/api/v1/streams/";

bool may_look(const Access& access, const Credential& credential, const std::string& stream) {
  return access.allows(credential, Right::subscribe, stream) ||
         access.allows(credential, Right::administer, stream);
}

// The sample and the late readings are raw readings, of which consumers get only those in alarms.
constexpr std::array stream_routes{
    StreamRoute{"GET", "/sample", get_sample, Right::administer},
    StreamRoute{"GET", "/late", get_late_page, Right::administer},
    StreamRoute{"GET", "/trace", get_trace},
    StreamRoute{"GET", "/structure", get_structure},
    StreamRoute{"GET", "/alarms", get_alarms},
    StreamRoute{"POST", "/alarms/normal", post_normal, Right::administer},
    StreamRoute{"GET", "/models", get_models},
    StreamRoute{"GET", "/model", get_model},
    StreamRoute{"POST", "/model/freeze", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/thaw", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/use", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/accept", post_model_command, Right::administer},
    StreamRoute{"POST", "/model/reset", post_model_command, Right::administer},
};

void route_to_stream(const HttpRequest& request, const Addressee& addressee, Registry& registry,
                     const Respond& respond) {
  const std::string& name = addressee.stream;
  if (request.method != (addressee.route != nullptr ? addressee.route->method : "POST"))
    return respond(wrong_method);
  if (addressee.route == nullptr) return write_line_protocol(request, registry, respond);
  try {
    if (!addressee.is_served)
      registry.settings().access.require(request.credential, addressee.route->right, name);
    if (const std::string failure = registry.failure_of(name); !failure.empty())
      return respond({503, failure + "\n"});
    Stream* stream = registry.find(name);
    if (stream == nullptr) return respond({404, "there is no stream " + in_quotes(name) + "\n"});
    addressee.route->handle({*stream, request, respond});
  } catch (const BadValue& rule) {
    respond({400, "the parameter must be " + std::string(rule.what()) + "\n"});
  } catch (const ProtocolError& refused) {
    respond({403, std::string(refused.what()) + "\n"});
  }
}

DaemonStatus visible_part(DaemonStatus status, const Access& access, const Credential& credential) {
  const auto is_hidden = [&](const std::string& stream) { return !may_look(access, credential, stream); };
  std::erase_if(status.streams, [&](const StreamStatus& stream) { return is_hidden(stream.name); });
  std::erase_if(status.awaited_streams, is_hidden);
  if (status.cluster)
    std::erase_if(status.cluster->streams, [&](const auto& owned) { return is_hidden(owned.stream); });
  // Only the pattern * matches this name.
  status.shows_details = access.allows(credential, Right::administer, "");
  return status;
}

HttpReply health(const DaemonStatus& status, const Access& access, const Credential& credential) {
  if (health_problems(status).empty()) return {200, "ok\n"};
  const std::string problems =
      access.knows(credential) ? health_problems(visible_part(status, access, credential)) : "";
  return {.status = 503, .body = problems.empty() ? "unhealthy\n" : problems, .is_report = true};
}

}  // namespace

Query StreamCall::query(std::function<HttpReply(const StreamState&)> reply_of) const {
  return {[answer = respond, make = std::move(reply_of)](const StreamState& state) -> Task {
            return [answer, reply = make(state)]() mutable { answer(std::move(reply)); };
          },
          [answer = respond](const std::string& failure) { answer({503, failure + "\n"}); }};
}

std::optional<Addressee> addressee_of(const HttpRequest& request, const Access& access) {
  const auto allows = [&](Right right, const std::string& name) {
    return is_stream_name(name) && access.allows(request.credential, right, name);
  };
  if (is_write_path(request.path)) {
    const std::string name = stream_written_by(request);
    return Addressee{name, nullptr, request.method == "POST" && allows(Right::ingest, name)};
  }
  if (!request.path.starts_with(one_stream)) return std::nullopt;
  const std::string_view rest = std::string_view(request.path).substr(one_stream.size());
  const std::string name(rest.substr(0, rest.find('/')));
  const auto* route = std::ranges::find(stream_routes, rest.substr(name.size()), &StreamRoute::path);
  if (route == stream_routes.end()) return std::nullopt;
  return Addressee{
      name, route,
      request.method == route->method && (allows(route->right, name) || allows(Right::administer, name))};
}

void route(const HttpRequest& request, Registry& registry, const StatusSource& status,
           const Respond& respond) {
  const std::string_view path = request.path;
  const Access& access = registry.settings().access;
  // Influx clients ping first, and Telegraf tries to create its database.
  if (path == "/ping") return respond({204});
  // They write only if these pass, so one stream's fault must not fail them.
  if (path == "/health")
    return respond(
        HttpReply::json(R"({"name":"mife","message":"ready for writes","status":"pass","checks":[]})"));
  if (path == "/ready") return respond(HttpReply::json(R"({"status":"ready"})"));
  if (path == "/query") return respond({200, R"({"results":[{"statement_id":0}]})", "application/json"});
  if (const auto addressee = addressee_of(request, access))
    return route_to_stream(request, *addressee, registry, respond);
  if (request.method != "GET" && !path.starts_with(one_stream)) return respond(wrong_method);
  if (path == "/healthz") return respond(health(status(), access, request.credential));
  if (path == "/metrics")
    return respond({200, metrics_text(visible_part(status(), access, request.credential)),
                    "text/plain; version=0.0.4; charset=utf-8"});
  if (path == "/api/v1/streams")
    return respond(HttpReply::json(status_json(visible_part(status(), access, request.credential))));
  respond(page_file(path).value_or(HttpReply{404, "not found\n"}));
}

}  // namespace mife
