#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/web/daemon_status.h"

namespace mife {

// One thing that an operator should know, in words. docs/operations.md lists them by code.
struct Finding {
  enum class Level : std::uint8_t { info, warning, error };  // An error fails the health check.

  Level level;
  std::string_view code;
  std::string text;
};

std::vector<Finding> faults_of(const StreamStatus& stream);  // Its errors alone.

// The gravest first.
std::vector<Finding> findings_of(const StreamStatus& stream);
std::vector<Finding> findings_of(const DaemonStatus& status);

// One word or two for a table.
std::string_view state_of(const StreamStatus& stream);

}  // namespace mife
