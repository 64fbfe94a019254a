#pragma once

#include <string>
#include <string_view>

namespace mife {

class Registry;

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
};

HttpReply route(std::string_view path, const Registry& registry);

}  // namespace mife
