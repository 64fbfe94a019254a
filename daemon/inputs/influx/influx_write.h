#pragma once

#include "daemon/net/http.h"
#include "daemon/stream/registry.h"

namespace mife {

// A bucket may be spelled DATABASE/RETENTION_POLICY.
inline std::string stream_written_by(const HttpRequest& request) {
  const std::string bucket = request.parameter("db", request.parameter("bucket"));
  return bucket.substr(0, bucket.find('/'));
}

// InfluxDB's /write and /api/v2/write. 204 means that the readings are journaled.
void write_line_protocol(const HttpRequest& request, Registry& registry, const Respond& respond);

}  // namespace mife
