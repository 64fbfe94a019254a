#pragma once

#include <memory>

#include "config/output_settings.h"
#include "daemon/outputs/destination.h"

namespace mife {

// Posts each alarm as JSON, when it is raised and when it ends.
std::unique_ptr<Destination> make_webhook_destination(const OutputSettings& output);

}  // namespace mife
