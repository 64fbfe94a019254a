#pragma once

#include <memory>

#include "config/output_settings.h"
#include "daemon/outputs/destination.h"

namespace mife {

std::unique_ptr<Destination> make_mqtt_destination(const OutputSettings& output);

}  // namespace mife
