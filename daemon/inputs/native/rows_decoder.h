// The native protocol's messages, as events. All of these throw ProtocolError.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "daemon/stream/input/catalogue.h"

namespace mife {

namespace v1 {
class Hello;
class Readings;
class Rows;
}  // namespace v1

// The tags must be named, distinct and within the limits.
std::vector<std::string> tags_of(const v1::Hello& hello);

// `columns` has the stream's column for each tag of the Hello.
RowBatch decode_rows(const v1::Rows& rows, std::span<const std::uint32_t> columns, std::int64_t arrival_ns);
Readings readings_in(const RowBatch& timed_rows, std::span<const std::uint32_t> columns);
Readings decode_readings(const v1::Readings& readings, std::span<const std::uint32_t> columns);

}  // namespace mife
