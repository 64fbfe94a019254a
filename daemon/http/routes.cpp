#include "daemon/http/routes.h"

#include <algorithm>
#include <array>

#include "config/values.h"
#include "daemon/http/influx_write.h"
#include "daemon/http/page_files.h"
#include "daemon/http/stream_routes.h"
#include "daemon/net/services.h"
#include "daemon/status/daemon_status.h"
#include "proto/names.h"

namespace mife {
namespace {

const HttpReply wrong_method{405, "that method is not served here\n"};

struct StreamRoute {
  std::string_view method;
  std::string_view path;
  void (*handle)(const StreamCall&);
};

constexpr std::array stream_routes{
    StreamRoute{"GET", "/sample", get_sample},
    StreamRoute{"GET", "/late", get_late_page},
    StreamRoute{"GET", "/trace", get_trace},
    StreamRoute{"GET", "/structure", get_structure},
    StreamRoute{"GET", "/models", get_models},
    StreamRoute{"GET", "/model", get_model},
    StreamRoute{"POST", "/model/freeze", post_model_command},
    StreamRoute{"POST", "/model/thaw", post_model_command},
    StreamRoute{"POST", "/model/use", post_model_command},
    StreamRoute{"POST", "/model/accept", post_model_command},
    StreamRoute{"POST", "/model/reset", post_model_command},
};

void route_to_stream(const HttpRequest& request, std::string_view rest, const Registry& registry,
                     const Respond& respond) {
  const std::string name(rest.substr(0, rest.find('/')));
  const auto* route = std::ranges::find(stream_routes, rest.substr(name.size()), &StreamRoute::path);
  if (route == stream_routes.end()) return respond({404, "not found\n"});
  if (request.method != route->method) return respond(wrong_method);
  Stream* stream = registry.find(name);
  if (stream == nullptr) return respond({404, "there is no stream " + in_quotes(name) + "\n"});
  if (!stream->failure().empty()) return respond({503, stream->failure() + "\n"});
  try {
    route->handle({*stream, request, respond});
  } catch (const BadValue& rule) {
    respond({400, "the parameter must be " + std::string(rule.what()) + "\n"});
  }
}

DaemonStatus status_of(const Services& services) {
  return {services.registry.status(),
          {services.ingest_refusals, services.publish_refusals, services.http_refusals},
          services.registry.awaited()};
}

HttpReply health(const DaemonStatus& status) {
  const std::string problems = health_problems(status);
  return problems.empty() ? HttpReply{200, "ok\n"}
                          : HttpReply{.status = 503, .body = problems, .is_report = true};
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

void route(const HttpRequest& request, Services& services, const Respond& respond) {
  constexpr std::string_view one_stream = "/api/v1/streams/";
  const std::string_view path = request.path;
  // Influx clients ping first, and Telegraf tries to create its database.
  if (path == "/ping") return respond({204});
  if (path == "/query") return respond({200, R"({"results":[{"statement_id":0}]})", "application/json"});
  if (path.starts_with(one_stream))
    return route_to_stream(request, path.substr(one_stream.size()), services.registry, respond);
  const bool is_write = path == "/write" || path == "/api/v2/write";
  if (request.method != (is_write ? "POST" : "GET")) return respond(wrong_method);
  if (is_write) return write_line_protocol(request, services.registry, respond);
  if (path == "/healthz") return respond(health(status_of(services)));
  if (path == "/metrics")
    return respond({200, metrics_text(status_of(services)), "text/plain; version=0.0.4; charset=utf-8"});
  if (path == "/api/v1/streams") return respond({200, status_json(status_of(services)), "application/json"});
  respond(page_file(path).value_or(HttpReply{404, "not found\n"}));
}

}  // namespace mife
