#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace mife {

class Registry;

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
};

using Respond = std::function<void(HttpReply)>;

// Responds at once or later, on the network thread.
void route(std::string_view path, const Registry& registry, const Respond& respond);

}  // namespace mife
