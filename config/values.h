// Reads the text of one setting. The settings file and the command line share these rules.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "proto/address.h"

namespace mife {

// Its text is the rule that was broken, to follow "must be".
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);

// Over 0 and at most `most`.
double parse_positive(std::string_view text, double most);

inline double parse_sensitivity(std::string_view text) {
  return parse_positive(text, 10);
}

// The place of the word among the choices.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices);
inline std::size_t parse_choice(std::string_view text, std::initializer_list<std::string_view> choices) {
  return parse_choice(text, std::span(choices));
}

bool parse_switch(std::string_view text);
std::size_t parse_bytes(std::string_view text, std::size_t least);
double parse_bytes_per_s(std::string_view text);
std::chrono::nanoseconds parse_duration(std::string_view text, std::chrono::nanoseconds least);
std::int64_t parse_time_unit(std::string_view text);  // In nanoseconds.
std::string parse_stream_name(std::string_view text);
Address parse_address(std::string_view text);
std::vector<Address> parse_addresses(std::string_view text);  // With commas between them.

std::chrono::nanoseconds parse_period(const std::string& text);  // 0 for `auto`.

}  // namespace mife
