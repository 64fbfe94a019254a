#include "daemon/inputs/mqtt/json_readings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/rows/rows.h"
#include "daemon/base/dates.h"
#include "daemon/base/quality.h"
#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using simdjson::dom::element;

template <class Value>
std::optional<Value> as(std::optional<element> json) {
  Value value;
  return json && json->get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
}

std::optional<element> find(element json, std::string_view path) {
  if (path.empty()) return std::nullopt;
  if (element found; json.at_key(path).get(found) == simdjson::SUCCESS) return found;
  const std::size_t dot = path.find('.');
  element inner;
  if (dot == std::string_view::npos || json.at_key(path.substr(0, dot)).get(inner) != simdjson::SUCCESS)
    return std::nullopt;
  return find(inner, path.substr(dot + 1));
}

// Sites that edit a template often leave numbers in quotes.
std::optional<double> number_of(element json) {
  if (const auto number = as<double>(json)) return number;
  if (const auto flag = as<bool>(json)) return *flag ? 1 : 0;
  if (const auto text = as<std::string_view>(json)) return parse_value(*text, either_mark);
  return json.is_null() ? std::optional(missing) : std::nullopt;
}

class JsonDecoder {
 public:
  JsonDecoder(const JsonFields& fields, Decoded& decoded) : fields_(fields), decoded_(decoded) {}

  void take_message(std::string_view topic, element message, std::int64_t arrival_ns) {
    const auto time = find(message, fields_.message_time);
    is_message_timed_ = time && !time->is_null();
    const auto time_ns = time_of(time, arrival_ns);
    if (!time_ns) return;
    name_.clear();
    for (const std::string& field : fields_.prefix) {
      const auto part = field == "topic" ? std::optional(topic) : as<std::string_view>(find(message, field));
      if (part) name_.append(*part).push_back('.');
    }
    const auto values = fields_.values.empty() ? message : find(message, fields_.values);
    const auto errors = as<simdjson::dom::object>(find(message, fields_.errors));
    if (const auto list = as<simdjson::dom::array>(values); list && !fields_.tag.empty()) {
      for (const element reading : *list) take_reading(reading, *time_ns);
    } else if (values && values->is_object() && !fields_.tag.empty()) {
      take_reading(*values, *time_ns);
    } else if (values && values->is_object()) {
      take_tree(*values, *time_ns, fields_.values.empty());
    } else if (!errors) {
      decoded_.fault("malformed", fmt::format("it has no readings under {}", in_quotes(fields_.values)));
    }
    if (!errors) return;
    for (const auto [tag, code] : *errors) add(name_ + std::string(tag), *time_ns, missing);
  }

 private:
  void add(std::string_view tag, std::int64_t time_ns, double value, bool is_timed = false) {
    if (!is_timed && !is_message_timed_) decoded_.readings.has_own_times = false;
    decoded_.add(tag, time_ns, value);
  }

  void take_reading(element reading, std::int64_t message_time_ns) {
    const auto tag = as<std::string_view>(find(reading, fields_.tag));
    if (!tag)
      return decoded_.fault("malformed",
                            fmt::format("a reading has no text under {}", in_quotes(fields_.tag)));
    const auto time = find(reading, fields_.time);
    const auto time_ns = time_of(time, message_time_ns);
    const auto value = find(reading, fields_.value);
    const auto number = value && is_good(find(reading, fields_.quality)) ? number_of(*value) : missing;
    if (!number) return decoded_.pass_over("not_a_number");
    if (time_ns) add(name_ + std::string(*tag), *time_ns, *number, time && !time->is_null());
  }

  void take_tree(element json, std::int64_t time_ns, bool is_message) {
    const auto members = as<simdjson::dom::object>(json);
    if (!members) {
      const auto number = number_of(json);
      return number ? add(name_, time_ns, *number) : decoded_.pass_over("not_a_number");
    }
    const std::size_t size = name_.size();
    for (const auto [key, member] : *members) {
      const bool is_about_message =
          key == fields_.message_time || key == fields_.errors || std::ranges::count(fields_.prefix, key) > 0;
      if (is_message && is_about_message) continue;
      name_.append(key.substr(0, max_name_bytes + 1)).append(member.is_object() ? "." : "");
      take_tree(member, time_ns, false);
      name_.resize(size);
    }
  }

  static bool is_good(std::optional<element> quality) {
    if (const auto text = as<std::string_view>(quality)) return is_good_quality(*text);
    return !quality || is_good_quality(number_of(*quality).value_or(0));
  }

  std::optional<std::int64_t> time_of(std::optional<element> time, std::int64_t otherwise_ns) {
    if (!time || time->is_null()) return otherwise_ns;
    if (const auto whole = as<std::int64_t>(time)) return scaled_time(*whole, fields_.time_unit_ns);
    const auto date = parse_date(as<std::string_view>(time).value_or(""));
    if (date && !date->needs_order) return date->time_ns(DateOrder::day_first);
    const double number = number_of(*time).value_or(missing) * static_cast<double>(fields_.time_unit_ns);
    if (std::isfinite(number)) return static_cast<std::int64_t>(std::clamp(number, -9e18, 9e18));
    decoded_.fault("malformed", fmt::format("{} is no time", in_quotes(simdjson::minify(*time))));
    return std::nullopt;
  }

  const JsonFields& fields_;
  Decoded& decoded_;
  std::string name_;
  bool is_message_timed_ = false;
};

}  // namespace

Decoded decode_json(std::string_view topic, std::string_view body, const JsonFields& fields,
                    std::int64_t arrival_ns) {
  Decoded decoded;
  const std::size_t first = body.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || (body[first] != '{' && body[first] != '[')) {
    decoded.pass_over("not_json");  // Status messages share Kepware's topics.
    return decoded;
  }
  simdjson::dom::parser parser;
  element message;
  simdjson::error_code error = parser.allocate(body.size(), max_json_depth);
  if (error == simdjson::SUCCESS) error = parser.parse(body.data(), body.size()).get(message);
  if (error != simdjson::SUCCESS) {
    decoded.fault("malformed", error == simdjson::DEPTH_ERROR
                                   ? fmt::format("it is nested deeper than {} levels", max_json_depth)
                                   : simdjson::error_message(error));
    return decoded;
  }
  JsonDecoder decoder(fields, decoded);
  if (const auto several = as<simdjson::dom::array>(message)) {
    for (const element one : *several) decoder.take_message(topic, one, arrival_ns);
  } else {
    decoder.take_message(topic, message, arrival_ns);
  }
  return decoded;
}

Decoded decode_number(std::string_view topic, std::string_view body, std::int64_t arrival_ns) {
  Decoded decoded;
  decoded.readings.has_own_times = false;
  const auto text = absl::StripAsciiWhitespace({body.data(), body.size()});
  if (const auto value = parse_value({text.data(), text.size()}, either_mark)) {
    decoded.add(topic, arrival_ns, *value);
  } else {
    decoded.pass_over("not_a_number");
  }
  return decoded;
}

}  // namespace mife
