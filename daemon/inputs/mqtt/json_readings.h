#pragma once

#include <cstdint>
#include <string_view>

#include "config/mqtt_settings.h"
#include "daemon/stream/input/decoded.h"

namespace mife {

inline constexpr std::size_t max_json_depth = 32;

Decoded decode_json(std::string_view topic, std::string_view body, const JsonFields& fields,
                    std::int64_t arrival_ns);

// The topic is the tag, and the body its value.
Decoded decode_number(std::string_view topic, std::string_view body, std::int64_t arrival_ns);

}  // namespace mife
