#include "daemon/cli/moment.h"

#include "config/values.h"
#include "daemon/base/dates.h"

namespace mife {

std::int64_t parse_moment(std::string_view text, std::int64_t present_ns) {
  if (text == "now") return present_ns;
  if (const auto date = parse_date(text)) {
    const auto day_first = date->time_ns(DateOrder::day_first);
    const auto month_first = date->time_ns(DateOrder::month_first);
    if (day_first && month_first && day_first != month_first)
      throw BadValue("a date whose day cannot be taken for its month, such as 2024-03-01");
    if (day_first) return *day_first;
    if (month_first) return *month_first;
  }
  try {
    return present_ns - parse_duration(text, {}).count();
  } catch (const BadValue&) {
    throw BadValue("a date such as 2024-03-01T08:00, a time of up to ten years back such as 2h, or now");
  }
}

}  // namespace mife
