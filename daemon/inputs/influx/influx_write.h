#pragma once

#include "daemon/net/http.h"
#include "daemon/stream/registry.h"

namespace mife {

inline bool is_write_path(std::string_view path) {
  return path == "/write" || path == "/api/v2/write" || path == "/api/v3/write_lp";
}

// A bucket may be spelled DATABASE/RETENTION_POLICY.
inline std::string stream_written_by(const HttpRequest& request) {
  const std::string bucket = request.parameter("db", request.parameter("bucket"));
  return bucket.substr(0, bucket.find('/'));
}

// A write to InfluxDB 1, 2 or 3. 204 means that the readings are journaled.
void write_line_protocol(const HttpRequest& request, Registry& registry, const Respond& respond);

}  // namespace mife
