#pragma once

#include <memory>

#include "config/output_settings.h"
#include "daemon/outputs/destination.h"

namespace mife {

// Writes through the API of InfluxDB 1 or 2, whichever the output's target names.
std::unique_ptr<Destination> make_influx_destination(const OutputSettings& output);

}  // namespace mife
