#pragma once

#include <string>

#include "daemon/stream/stream_status.h"

namespace mife {

// Logs what an operator should know of the change from one step's status to the next.
void announce_changes(const std::string& stream, const WorkStatus& before, const WorkStatus& now);

std::string describe_totalisers(const std::vector<std::string>& tags);

}  // namespace mife
