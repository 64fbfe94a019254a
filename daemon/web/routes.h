#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "config/access.h"
#include "proto/refusal.h"

namespace mife {

class Registry;
struct Services;

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::string encoding;
  std::string body;
  std::string peer_host;
  Credential credential{};

  std::string parameter(const std::string& name, const std::string& otherwise = "") const {
    const auto found = query.find(name);
    return found != query.end() && !found->second.empty() ? found->second : otherwise;
  }
};

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::optional<Refusal> reason;  // If the status does not tell it.
  bool is_report = false;         // The request was served, though its status is a failure.
};

using Respond = std::function<void(HttpReply)>;

// Whether it needs no token.
inline bool is_open_to_all(const HttpRequest& request) {
  return request.path == "/ping" || request.path == "/healthz";
}

// The stream whose owner must answer, if the request is about one and its token allows it.
struct Addressee {
  std::string stream;
  bool may_create = false;
};
std::optional<Addressee> addressee_of(const HttpRequest& request, const Access& access);

bool uses_body(const HttpRequest& request, const Access& access);

// Responds at once or later, on the network thread.
void route(const HttpRequest& request, Services& services, const Respond& respond);

}  // namespace mife
