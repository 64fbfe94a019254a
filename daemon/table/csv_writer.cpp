#include "daemon/table/csv_writer.h"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/compile.h>

#include <array>
#include <utility>

#include "daemon/table/cells.h"

namespace mife {

void CsvWriter::number(float value) {
  std::array<char, 32> cell;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read.
  lines_.append(cell.data(), fmt::format_to(cell.data(), FMT_COMPILE("{},"), value + 0.0F));  // No "-0".
}

void CsvWriter::number(double value) {
  fmt::format_to(std::back_inserter(lines_), FMT_COMPILE("{},"), value);
}

void CsvWriter::text(std::string_view value) {
  const bool is_formula = value.find_first_of("=+-@\t\r") == 0 && !parse_value(value, '.');
  const std::string_view guard = is_formula ? "'" : "";
  if (value.find_first_of(",;\"\n\r\t") == std::string_view::npos) {
    lines_.append(guard).append(value) += ',';
  } else {
    lines_ +=
        fmt::format("\"{}{}\",", guard, absl::StrReplaceAll({value.data(), value.size()}, {{"\"", "\"\""}}));
  }
}

void CsvWriter::time(std::int64_t time_ns) {
  constexpr std::int64_t second_ns = 1'000'000'000;
  const std::int64_t fraction = ((time_ns % second_ns) + second_ns) % second_ns;
  const std::int64_t second = (time_ns / second_ns) - (time_ns % second_ns < 0 ? 1 : 0);
  if (second != last_second_ || last_second_text_.empty()) {
    last_second_ = second;
    last_second_text_ =
        absl::FormatTime("%Y-%m-%dT%H:%M:%S", absl::FromUnixSeconds(second), absl::UTCTimeZone());
  }
  // Always nine digits, because pandas takes a column's format from its first row.
  fmt::format_to(std::back_inserter(lines_), FMT_COMPILE("{}.{:09}Z,"), last_second_text_, fraction);
}

void CsvWriter::end_line() {
  lines_.back() = '\n';
}

std::string CsvWriter::take() {
  return std::exchange(lines_, {});
}

}  // namespace mife
