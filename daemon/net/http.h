#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "config/access.h"
#include "proto/refusal.h"

namespace mife {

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

  static HttpReply json(const std::string& text, unsigned status = 200) {
    return {status, text + "\n", "application/json"};
  }
};

using Respond = std::function<void(HttpReply)>;

}  // namespace mife
