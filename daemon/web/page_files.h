#pragma once

#include <optional>
#include <string_view>

#include "daemon/net/http.h"

namespace mife {

// A file of the status page, all of which are built into the program.
std::optional<HttpReply> page_file(std::string_view path);

}  // namespace mife
