// An alarm as consumers, programs and people get it.
#pragma once

#include <string>
#include <string_view>

#include "core/monitor/alarm.h"

namespace mife {

namespace v1 {
class Alarm;
}

void encode(const Alarm& alarm, v1::Alarm& message);
Alarm alarm_of(const v1::Alarm& message);  // Throws ProtocolError.

// One line. The stream is left out if it is empty.
std::string alarm_json(const Alarm& alarm, std::string_view stream);

// Such as: "Flow" disagrees with the other tags: it is 12.1, and 31.8 was expected.
std::string describe(const Alarm& alarm);

// The same after its id, its times, its peak and its state.
std::string summary_of(const Alarm& alarm);

}  // namespace mife
