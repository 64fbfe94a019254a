#pragma once

#include "config/output_settings.h"
#include "daemon/outputs/destination.h"

namespace mife {

// A JSON object for each vector, score and alarm, with its topic as the key. No tag's name is in a topic.
void add_mqtt_messages(const OutputSettings& output, const std::string& stream, const VectorBatch& batch,
                       OutputMessages& messages);

}  // namespace mife
