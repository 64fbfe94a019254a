#pragma once

#include <cstdint>
#include <string_view>

#include "daemon/stream/input/decoded.h"

namespace mife {

// Influx line protocol. Each numeric field is a tag, named "measurement,key=value,....field" with the
// keys in order. A line whose `Quality` or `quality` is not good gives missing values.
Decoded decode_line_protocol(std::string_view text, std::int64_t unit_ns, std::int64_t arrival_ns);

}  // namespace mife
