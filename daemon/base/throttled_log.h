#pragma once

#include <string_view>

namespace mife {

// For warnings that a peer can cause at will: at most 20 lines a minute, and then a count of the rest.
void warn_throttled(std::string_view message);

}  // namespace mife
