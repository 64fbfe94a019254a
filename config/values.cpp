#include "config/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>

#include "core/projection/footprint.h"
#include "proto/names.h"

namespace mife {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr double largest_amount = 4e18;  // Fits 64 bits with a sign, twice.

std::optional<double> amount_in(std::string_view text, std::initializer_list<Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string_view name(end, text.end());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto* unit = std::ranges::find(units, name, &Unit::name);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  const double amount = number * unit->size;
  return amount >= 0 && amount <= largest_amount ? std::optional(amount) : std::nullopt;
}

std::optional<double> bytes_in(std::string_view text) {
  return amount_in(text, {{"", 1},
                          {"B", 1},
                          {"KiB", 0x1p10},
                          {"MiB", 0x1p20},
                          {"GiB", 0x1p30},
                          {"TiB", 0x1p40},
                          {"kB", 1e3},
                          {"KB", 1e3},
                          {"MB", 1e6},
                          {"GB", 1e9},
                          {"TB", 1e12}});
}

}  // namespace

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end() && count >= least && count <= most) return count;
  throw BadValue(fmt::format("a whole number from {} to {}", least, most));
}

double parse_positive(std::string_view text, double most) {
  const double number = amount_in(text, {{"", 1}}).value_or(0);
  if (number > 0 && number <= most) return number;
  throw BadValue(fmt::format("a number over 0 and at most {}", most));
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices) {
  const auto choice = std::ranges::find(choices, text);
  if (choice == choices.end()) throw BadValue(fmt::format("one of: {}", fmt::join(choices, ", ")));
  return choice - choices.begin();
}

bool parse_switch(std::string_view text) {
  return parse_choice(text, {"false", "true", "off", "on"}) % 2 == 1;
}

std::size_t parse_bytes(std::string_view text, std::size_t least) {
  const auto bytes = bytes_in(text);
  if (bytes && *bytes >= static_cast<double>(least)) return static_cast<std::size_t>(*bytes);
  throw BadValue(fmt::format("a size of at least {}, such as 16MiB", describe_bytes(least)));
}

double parse_bytes_per_s(std::string_view text) {
  const auto bytes = text.ends_with("/s") ? bytes_in(text.substr(0, text.size() - 2)) : std::nullopt;
  if (bytes && *bytes >= 1) return *bytes;
  throw BadValue("a rate of at least 1B/s, such as 1MiB/s");
}

std::chrono::nanoseconds parse_duration(std::string_view text, std::chrono::nanoseconds least) {
  const auto ns = amount_in(
      text,
      {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}});
  constexpr double ten_years = 3650 * 86400e9;  // Sums and small multiples of it still fit.
  if (ns && *ns >= static_cast<double>(least.count()) && *ns <= ten_years)
    return std::chrono::nanoseconds(static_cast<std::int64_t>(*ns));
  throw BadValue(
      fmt::format("a time from {}ms to ten years with its unit (us, ms, s, min, h or d), such as 100ms",
                  std::chrono::duration<double, std::milli>(least).count()));
}

std::int64_t parse_time_unit(std::string_view text) {
  return std::array{1, 1'000, 1'000'000, 1'000'000'000}.at(parse_choice(text, {"ns", "us", "ms", "s"}));
}

std::string parse_stream_name(std::string_view text) {
  if (!is_stream_name(text)) throw BadValue(std::string(stream_name_rule));
  return std::string(text);
}

Address parse_address(std::string_view text) {
  if (auto address = Address::parse(text)) return std::move(*address);
  throw BadValue("HOST:PORT with a port from 0 to 65535, such as 127.0.0.1:7401 or [::1]:7401");
}

std::vector<Address> parse_addresses(std::string_view text) {
  std::vector<Address> addresses;
  for (const auto part : std::views::split(text, ','))
    addresses.push_back(parse_address({part.begin(), part.end()}));
  if (addresses.empty()) parse_address(text);
  return addresses;
}

std::chrono::nanoseconds parse_period(const std::string& text) {
  try {
    return text == "auto" ? std::chrono::nanoseconds() : parse_duration(text, std::chrono::milliseconds(1));
  } catch (const BadValue& rule) {
    throw BadValue(std::string("auto, or ") + rule.what());
  }
}

}  // namespace mife
