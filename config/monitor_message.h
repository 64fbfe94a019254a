// The monitor's part of a model file.
#pragma once

#include <optional>

#include "core/monitor/monitor_model.h"

namespace mife {

namespace v1 {
class Monitor;
}

void encode(const MonitorModel& monitor, v1::Monitor& message);

// Nothing if it is of a newer format. Throws BadModelFile.
std::optional<MonitorModel> monitor_of(const v1::Monitor& message, std::size_t most_tags);

}  // namespace mife
