#pragma once

#include <string>
#include <string_view>

#include "proto/client/remote.h"

namespace mife {

// Asks the daemon's HTTP port, and returns the body. Throws Refused with the body unless the status
// is a success, and ConnectionLost if there is no answer. The default patience is long, as a wide stream's
// worker may be deep in a window.
std::string http_request(Remote remote, std::string_view method, const std::string& target,
                         const std::string& body = {},
                         std::chrono::milliseconds patience = std::chrono::minutes(2));

}  // namespace mife
