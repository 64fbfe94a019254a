#include "daemon/table/cells.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/rows/rows.h"

namespace mife {
namespace {

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

std::size_t closing_quote(std::string_view line, std::size_t opening) {
  std::size_t at = line.find('"', opening + 1);
  while (at != std::string_view::npos && line.substr(at).starts_with("\"\"")) at = line.find('"', at + 2);
  return std::min(at, line.size());
}

std::optional<double> parse_plain(std::string_view text, char decimal_mark) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars_advanced(
      text.begin(), text.end(), value, fast_float::parse_options(fast_float::general, decimal_mark));
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// 1,234.5 where the decimal mark is a point, 1.234,5 where it is a comma, and 1 234 in both.
std::optional<double> parse_grouped(std::string_view text, char decimal_mark) {
  const char grouping = decimal_mark == '.' ? ',' : '.';
  const std::string_view whole = text.substr(0, text.find(decimal_mark));
  const std::size_t first_digit = whole.find_first_not_of("+-");
  if (first_digit == std::string_view::npos || whole[first_digit] == '0' || whole[first_digit] == grouping)
    return std::nullopt;
  std::string plain;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const bool grouping_is_due = at >= first_digit && (whole.size() - at) % 4 == 0;
    if (grouping_is_due != (whole[at] == grouping || whole[at] == ' ')) return std::nullopt;
    if (!grouping_is_due) plain += whole[at];
  }
  return parse_plain(plain.append(text.substr(whole.size())), decimal_mark);
}

bool means_no_value(std::string_view cell) {
  // clang-format off
  constexpr std::array words{
      "", "?", "-", "--", "---", "NA", "N/A", "null", "None", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",
      "Bad", "Bad Input", "Bad Data", "Bad Total", "I/O Timeout", "Shutdown", "No Data", "No Sample", "No Result",
      "Calc Failed", "Calc Off", "Comm Fail", "Scan Off", "Scan Timeout", "Out of Serv", "Intf Shut", "Pt Created",
      "Configure", "Not Connect", "Arc Off-line", "Over Range", "Under Range", "Invalid Data", "Error", "Failed"};
  // clang-format on
  const bool is_historian_code = cell.starts_with("[-") && cell.find("] ") != std::string_view::npos;
  return is_historian_code || std::ranges::any_of(words, [cell](const char* word) {
           return absl::EqualsIgnoreCase({cell.data(), cell.size()}, word);
         });
}

std::optional<double> parse_unusual(std::string_view cell, char decimal_mark) {
  if (means_no_value(cell)) return missing;
  if (absl::EqualsIgnoreCase({cell.data(), cell.size()}, "true")) return 1;
  if (absl::EqualsIgnoreCase({cell.data(), cell.size()}, "false")) return 0;
  // A typeset minus, and thousands set apart by a no-break space or a thin one.
  std::string plain(cell);
  if (absl::StrReplaceAll({{"\u2212", "-"}, {"\u00A0", ""}, {"\u202F", ""}}, &plain) > 0 && !plain.empty()) {
    if (const auto value = parse_plain(plain, decimal_mark == ',' ? ',' : '.')) return value;
  }
  return decimal_mark == either_mark ? parse_plain(cell, ',') : parse_grouped(cell, decimal_mark);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_empty_row(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"\x1A") == std::string_view::npos;
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  if (separator == aligned) line = trimmed(line);
  for (std::size_t at = 0; at <= line.size();) {
    while (at < line.size() && is_blank(line[at]) && (separator == aligned || line[at] != separator)) ++at;
    const std::size_t quote = at < line.size() && line[at] == '"' ? closing_quote(line, at) : at;
    const std::size_t end = separator == aligned
                                ? std::find_if(line.begin() + quote, line.end(), is_blank) - line.begin()
                                : std::min(line.find(separator, quote), line.size());
    std::string_view cell = trimmed(line.substr(at, end - at));
    if (quote > at && at + cell.size() == quote + 1) cell = trimmed(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    at = end + 1;
  }
}

std::string text_of(std::string_view cell) {
  return absl::StrReplaceAll({cell.data(), cell.size()}, {{"\"\"", "\""}});
}

std::optional<double> parse_value(std::string_view cell, char decimal_mark) {
  if (const auto value = parse_plain(cell, decimal_mark == ',' ? ',' : '.')) return value;
  return parse_unusual(cell, decimal_mark);
}

std::optional<std::int64_t> parse_epoch_ns(std::string_view cell, char decimal_mark) {
  constexpr double last_second = 9e9;  // Nanoseconds in 64 bits end in the year 2262.
  const double value = parse_value(cell, decimal_mark).value_or(missing);
  for (std::int64_t unit_ns = 1'000'000'000; unit_ns >= 1; unit_ns /= 1000) {
    if (!(std::abs(value) * static_cast<double>(unit_ns) < last_second * 1e9)) continue;
    std::int64_t whole = 0;  // A double would round a count of nanoseconds.
    if (std::from_chars(cell.begin(), cell.end(), whole).ptr == cell.end()) return whole * unit_ns;
    constexpr std::int64_t microsecond = 1000;
    return std::llround(value * static_cast<double>(unit_ns) / microsecond) * microsecond;
  }
  return std::nullopt;
}

}  // namespace mife
