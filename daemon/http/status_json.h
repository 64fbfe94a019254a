#pragma once

#include "daemon/http/json.h"
#include "daemon/stream/stream_status.h"

namespace mife {

Json json_of(const StreamStatus& stream);

// Before assembly and in it.
UnusedCounts all_unused(const StreamStatus& stream);

}  // namespace mife
