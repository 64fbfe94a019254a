#pragma once

#include <cstdint>
#include <string_view>

#include "daemon/base/clock.h"

namespace mife {

// A time on the command line, in nanoseconds since 1970: a date as files spell it, a duration back from now
// such as 2h, or `now`. Throws BadValue, also if the day could be taken for the month.
std::int64_t parse_moment(std::string_view text, std::int64_t present_ns = now_ns());

}  // namespace mife
