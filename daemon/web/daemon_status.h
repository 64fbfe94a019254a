#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/net/refusals.h"
#include "daemon/stream/directory.h"
#include "daemon/stream/stream_status.h"

namespace mife {

struct DaemonStatus {
  std::vector<StreamStatus> streams;
  std::vector<Refusals> ports;
  std::vector<std::string> awaited_streams;
  std::vector<std::string> reload_problems;
  std::optional<ClusterStatus> cluster;
  bool shows_details = true;  // Texts about the whole daemon, which may name any stream or peer.
};

// Its three forms. Users' text stays text in each.
std::string status_json(const DaemonStatus& status);
std::string metrics_text(const DaemonStatus& status);
std::string health_problems(const DaemonStatus& status);  // One to a line.

}  // namespace mife
