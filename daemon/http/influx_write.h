#pragma once

#include "daemon/http/routes.h"

namespace mife {

// InfluxDB's /write and /api/v2/write. 204 means that the readings are journaled.
void write_line_protocol(const HttpRequest& request, Services& services, const Respond& respond);

}  // namespace mife
