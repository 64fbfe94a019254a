#include "daemon/inputs/influx/line_protocol.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/rows/rows.h"
#include "daemon/base/quality.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// The first of these marks that no backslash escapes, or the end of the line.
template <char... Marks>
std::size_t find_unescaped(std::string_view text, std::size_t at) {
  for (; at < text.size() && text[at] != '\n' && ((text[at] != Marks) && ...); ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && text[at + 1] != '\n') ++at;
  }
  return at;
}

void append_unescaped(std::string& out, std::string_view text) {
  for (std::size_t at = text.find('\\'); at != npos && at + 1 < text.size(); at = text.find('\\')) {
    const bool escapes = std::string_view(", =\\").find(text[at + 1]) != npos;
    out.append(text.substr(0, escapes ? at : at + 1)).push_back(text[at + 1]);
    text.remove_prefix(at + 2);
  }
  out.append(text);
}

std::optional<double> parse_number(std::string_view text) {
  const bool is_integer = text.ends_with('i') || text.ends_with('u');
  const char* end = text.end() - (is_integer ? 1 : 0);
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(text.begin(), end, value);
  if (error == std::errc() && stop == end && (!is_integer || value == std::trunc(value))) return value;
  constexpr std::array<std::string_view, 10> words{"f",    "t",     "F",    "T",     "false",
                                                   "true", "False", "True", "FALSE", "TRUE"};
  const auto* word = std::ranges::find(words, text);
  return word != words.end() ? std::optional<double>((word - words.begin()) % 2) : std::nullopt;
}

std::int64_t guess_unit_ns(std::int64_t time) {
  std::int64_t unit_ns = 1'000'000'000;
  for (std::int64_t bound = 5'000'000'000; unit_ns > 1 && (time >= bound || time <= -bound); bound *= 1000)
    unit_ns /= 1000;
  return unit_ns;
}

bool is_quality_key(std::string_view key) {
  return key == "Quality" || key == "quality";
}

class LineParser {
 public:
  LineParser(std::string_view text, std::int64_t unit_ns, std::int64_t arrival_ns)
      : text_(text), unit_ns_(unit_ns), arrival_ns_(arrival_ns) {}

  Decoded run() {
    for (std::size_t number = 1; at_ < text_.size(); ++number, ++at_) {
      while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\r')) ++at_;
      const std::size_t start = at_;
      const bool is_blank = at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '#';
      breaks_in_strings_ = 0;
      const char* problem = is_blank ? nullptr : take_line();
      // After a fault the next line is taken afresh, even if it seemed to lie within a string.
      if (is_blank || problem != nullptr) at_ = std::min(text_.find('\n', start), text_.size());
      if (problem == nullptr) {
        number += breaks_in_strings_;
      } else if (decoded_.faults.size() < 5) {
        decoded_.fault("malformed", fmt::format("line {}: {}: {}", number, problem,
                                                in_quotes(text_.substr(start, at_ - start))));
      } else {
        decoded_.pass_over("malformed");
      }
    }
    return std::move(decoded_);
  }

 private:
  struct Field {
    std::string_view key;
    double value;
  };

  // These return what is wrong, or null.
  const char* take_line() {
    fields_.clear();
    texts_ = 0;
    is_good_ = true;
    quality_field_.reset();
    const char* problem = take_series();
    for (bool more = true; problem == nullptr && more; more = at_ < text_.size() && text_[at_] == ',')
      problem = take_field();
    if (problem == nullptr) problem = take_time();
    if (problem != nullptr) return problem;
    if (quality_field_) take_quality_field();
    if (!is_timed_ && !fields_.empty()) decoded_.readings.has_own_times = false;
    const std::size_t series_size = name_.size();
    for (const Field& field : fields_) {
      append_unescaped(name_, field.key);
      const std::size_t place = decoded_.names.size();
      decoded_.add(name_, time_ns_, is_good_ ? field.value : missing);
      if (host_.size > 0 && decoded_.names.size() > place) {
        decoded_.host_keys.resize(place);
        decoded_.host_keys.push_back(host_);
      }
      name_.resize(series_size);
    }
    if (texts_ > 0) decoded_.unused["not_a_number"] += texts_;
    return nullptr;
  }

  const char* take_series() {
    keys_.clear();
    const std::size_t start = at_;
    at_ = find_unescaped<',', ' '>(text_, at_);
    const std::string_view measurement = text_.substr(start, at_ - start);
    if (measurement.empty()) return "it has no measurement";
    while (at_ < text_.size() && text_[at_] == ',') {
      const std::size_t comma = at_;
      const std::size_t equals = find_unescaped<'=', ',', ' '>(text_, comma + 1);
      at_ = find_unescaped<',', ' '>(text_, equals);
      if (equals == comma + 1 || equals + 1 >= at_) return "a tag lacks its key or its value";
      // Quality changes, and so cannot be part of a name.
      if (!take_quality(text_.substr(comma + 1, equals - comma - 1),
                        text_.substr(equals + 1, at_ - equals - 1)))
        keys_.push_back(text_.substr(comma, at_ - comma));
    }
    if (at_ == text_.size() || text_[at_] != ' ') return "it has no fields";
    while (at_ + 1 < text_.size() && text_[at_ + 1] == ' ') ++at_;
    std::ranges::sort(keys_);
    name_.clear();
    append_unescaped(name_, measurement);
    host_ = {};
    for (const std::string_view key : keys_) {
      const std::size_t key_start = name_.size();
      append_unescaped(name_, key);
      if (key.starts_with(",host=")) host_ = {key_start, name_.size() - key_start};
    }
    name_ += '.';
    return nullptr;
  }

  const char* take_field() {
    const std::size_t start = at_ + 1;
    const std::size_t equals = find_unescaped<'=', ',', ' '>(text_, start);
    if (equals == start || equals >= text_.size() || text_[equals] != '=')
      return "a field lacks its key or its '='";
    const std::string_view key = text_.substr(start, equals - start);
    if (text_.substr(equals + 1).starts_with('"')) return take_string(key, equals + 2);
    at_ = find_unescaped<',', ' ', '\r'>(text_, equals + 1);
    const std::string_view text = text_.substr(equals + 1, at_ - equals - 1);
    const auto value = parse_number(text);
    if (!value) return "a field's value is no number, boolean or quoted text";
    // A float is a measurement, but senders that have no integers write the two usual codes as floats.
    if (is_quality_key(key) &&
        (std::isalpha(static_cast<unsigned char>(text.back())) != 0 || *value == 0 || *value == 192))
      quality_field_ = fields_.size();
    fields_.push_back({key, *value});
    return nullptr;
  }

  const char* take_string(std::string_view key, std::size_t start) {
    constexpr std::size_t max_string_bytes = 65'536;
    const std::string_view reach = text_.substr(0, start + max_string_bytes);
    for (at_ = find_unescaped<'"'>(reach, start); at_ < reach.size() && reach[at_] == '\n';
         at_ = find_unescaped<'"'>(reach, at_ + 1))
      ++breaks_in_strings_;
    if (at_ >= reach.size()) return "a quote is never closed";
    if (!take_quality(key, text_.substr(start, at_ - start))) ++texts_;
    ++at_;
    return nullptr;
  }

  bool take_quality(std::string_view key, std::string_view text) {
    if (!is_quality_key(key)) return false;
    quality_text_.clear();
    append_unescaped(quality_text_, text);
    const std::optional<bool> is_good = parse_quality(quality_text_);
    is_good_ = is_good_ && is_good.value_or(true);
    return is_good.has_value();
  }

  void take_quality_field() {
    if (fields_.size() == 1 && texts_ == 0) return;  // With nothing to qualify, it is a tag.
    const auto field = fields_.begin() + static_cast<std::ptrdiff_t>(quality_field_.value_or(0));
    is_good_ = is_good_ && is_good_quality(field->value);
    if (!is_quality_code(field->value)) decoded_.pass_over("unknown_quality");
    fields_.erase(field);
  }

  const char* take_time() {
    const std::size_t end = std::min(text_.find('\n', at_), text_.size());
    std::string_view rest = text_.substr(at_, end - at_);
    at_ = end;
    rest = rest.substr(0, rest.find_last_not_of(" \r") + 1);
    time_ns_ = arrival_ns_;
    is_timed_ = !rest.empty();
    if (!is_timed_) return nullptr;
    std::int64_t time = 0;
    const auto [stop, error] = std::from_chars(rest.begin() + rest.find_first_not_of(' '), rest.end(), time);
    if (rest[0] != ' ' || error != std::errc() || stop != rest.end()) return "its time is no whole number";
    time_ns_ = scaled_time(time, unit_ns_ == unit_by_magnitude ? guess_unit_ns(time) : unit_ns_);
    return nullptr;
  }

  std::string_view text_;
  std::int64_t unit_ns_;
  std::int64_t arrival_ns_;
  std::size_t at_ = 0;
  Decoded decoded_;

  std::string name_;
  std::vector<std::string_view> keys_;
  std::vector<Field> fields_;
  std::size_t texts_ = 0;
  std::size_t breaks_in_strings_ = 0;
  Decoded::HostKey host_;
  std::optional<std::size_t> quality_field_;
  std::string quality_text_;
  bool is_good_ = true;
  bool is_timed_ = false;
  std::int64_t time_ns_ = 0;
};

}  // namespace

Decoded decode_line_protocol(std::string_view text, std::int64_t unit_ns, std::int64_t arrival_ns) {
  return LineParser(text, unit_ns, arrival_ns).run();
}

}  // namespace mife
