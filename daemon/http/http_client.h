#pragma once

#include <string>
#include <string_view>

#include "proto/client/remote.h"

namespace mife {

// Asks the daemon's HTTP port, and returns the body. Throws Refused with the body unless the status
// is a success, and ConnectionLost if there is no answer.
std::string http_request(Remote remote, std::string_view method, const std::string& target,
                         const std::string& body = {});

}  // namespace mife
