#pragma once

#include "daemon/net/http.h"
#include "daemon/stream/registry.h"
#include "daemon/web/daemon_status.h"

namespace mife {

struct StreamRoute;
using StatusSource = std::function<DaemonStatus()>;

// Whether it needs no token.
inline bool is_open_to_all(const HttpRequest& request) {
  return request.path == "/ping" || request.path == "/health" || request.path == "/ready" ||
         request.path == "/healthz";
}

// The stream that a request is about, whose owner must answer it.
struct Addressee {
  std::string stream;
  const StreamRoute* route = nullptr;  // Null for a write, which may create the stream.
  bool is_served = false;              // The method, the name and the token's rights are all in order.
};
std::optional<Addressee> addressee_of(const HttpRequest& request, const Access& access);

// Responds at once or later, on the network thread.
void route(const HttpRequest& request, Registry& registry, const StatusSource& status,
           const Respond& respond);

}  // namespace mife
