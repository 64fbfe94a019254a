#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace mife {

class Registry;

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::string encoding;
  std::string body;
  std::string peer_host;

  std::string parameter(const std::string& name, const std::string& otherwise = "") const {
    const auto found = query.find(name);
    return found != query.end() && !found->second.empty() ? found->second : otherwise;
  }
};

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
};

using Respond = std::function<void(HttpReply)>;

// Responds at once or later, on the network thread.
void route(const HttpRequest& request, Registry& registry, const Respond& respond);

}  // namespace mife
