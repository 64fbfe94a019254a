#pragma once

#include <stop_token>

#include "daemon/base/threads.h"

namespace mife {

// For a call that nothing can interrupt, such as the look-up of a name. It runs on a thread of its own, and
// is left behind if it outlasts a stop by a second, so it must own all that it uses. Returns whether it has
// ended, and throws what it throws.
bool call_unless_stopped(Task call, const std::stop_token& stop);

}  // namespace mife
