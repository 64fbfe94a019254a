#include "daemon/stream/input/decoded.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <utility>

#include "proto/names.h"

namespace mife {

void Decoded::add(std::string_view tag, std::int64_t time_ns, double value) {
  constexpr std::size_t max_names = 100'000;
  if (const auto known = places_.find(absl::string_view(tag.data(), tag.size())); known != places_.end()) {
    readings.add(known->second, time_ns, value);
  } else if (tag.empty() || tag.size() > max_name_bytes || !simdjson::validate_utf8(tag.data(), tag.size())) {
    fault("bad_name", fmt::format("the tag {} must have a name of 1 to {} bytes of UTF-8", in_quotes(tag),
                                  max_name_bytes));
  } else if (names.size() >= max_names) {
    fault("too_many_tags", fmt::format("one message may name at most {} tags", max_names));
  } else {
    readings.add(places_[std::string(tag)] = names.size(), time_ns, value);
    names.emplace_back(tag);
  }
}

void Decoded::merge_equal_names() {
  places_.clear();
  std::vector<std::uint32_t> new_places;
  for (std::string& name : std::exchange(names, {})) {
    const auto [place, is_new] = places_.try_emplace(name, names.size());
    new_places.push_back(place->second);
    if (is_new) names.push_back(std::move(name));
  }
  for (std::uint32_t& place : readings.column) place = new_places[place];
}

void Decoded::fault(const char* reason, std::string description) {
  constexpr std::size_t described = 5;
  ++unused[reason];
  if (faults.size() < described) faults.push_back(std::move(description));
}

std::int64_t scaled_time(std::int64_t time, std::int64_t unit_ns) {
  std::int64_t time_ns = 0;
  if (__builtin_mul_overflow(time, unit_ns, &time_ns)) return time > 0 ? INT64_MAX : INT64_MIN;
  return time_ns;
}

}  // namespace mife
