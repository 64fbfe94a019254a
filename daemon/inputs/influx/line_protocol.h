#pragma once

#include <cstdint>
#include <string_view>

#include "daemon/stream/input/decoded.h"

namespace mife {

// As a unit: each time has the one that puts it between 1970 and 2128, as in InfluxDB 3.
inline constexpr std::int64_t unit_by_magnitude = 0;

// Influx line protocol. Each numeric field is a tag, named "measurement,key=value,....field" with the
// keys in order. A line whose `Quality` or `quality` is not good gives missing values. One that
// holds something else, such as a grade, is a key or a field like any other.
Decoded decode_line_protocol(std::string_view text, std::int64_t unit_ns, std::int64_t arrival_ns);

}  // namespace mife
