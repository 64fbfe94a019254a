#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "daemon/web/routes.h"

namespace mife {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD.
inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline HttpReply json_reply(const Json& json, unsigned status = 200) {
  return {status, text_of(json) + "\n", "application/json"};
}

}  // namespace mife
