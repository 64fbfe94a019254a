#pragma once

#include <string>

namespace mife {

// Whether a Host header is an IP address, localhost or this machine's own name. A web page can point its name
// at 127.0.0.1, but cannot hide that name from the header.
bool names_this_machine(const std::string& host_header);

}  // namespace mife
