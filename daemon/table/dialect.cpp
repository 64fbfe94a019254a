#include "daemon/table/dialect.h"

#include <fmt/core.h>

#include <stdexcept>

#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

bool is_number(std::string_view cell, char decimal_mark) {
  return cell.find_first_of("0123456789") != std::string_view::npos && parse_value(cell, decimal_mark);
}

// The right separator leaves the most of the text in cells that are numbers or dates.
std::size_t readable_bytes(std::span<const std::string> lines, char separator) {
  std::size_t bytes = 0;
  std::vector<std::string_view> cells;
  for (const std::string& line : lines) {
    split_cells(line, separator, cells);
    if (cells.size() < 2) continue;
    for (const std::string_view cell : cells) {
      if (parse_value(cell, '.') || parse_value(cell, ',') || parse_date(cell) || parse_clock_ns(cell))
        bytes += cell.size();
    }
  }
  return bytes;
}

char detect_separator(std::span<const std::string> lines) {
  char best = ',';
  std::size_t most = 0;
  for (const char separator : {'\t', ';', '|', ',', aligned}) {
    // Blanks split a date from its time and a title into words, so they must win clearly.
    const std::size_t bytes = readable_bytes(lines, separator) * (separator == aligned ? 9 : 10);
    if (bytes > most) best = separator;
    most = std::max(most, bytes);
  }
  return best;
}

char detect_decimal_mark(std::span<const std::string> lines, char separator) {
  std::size_t only_point = 0;
  std::size_t only_comma = 0;
  std::string either_way;  // Such as 1,234, with a comma.
  bool has_point = false;
  std::vector<std::string_view> cells;
  for (const std::string& line : lines) {
    split_cells(line, separator, cells);
    for (const std::string_view cell : cells) {
      const bool with_point = is_number(cell, '.');
      const bool with_comma = is_number(cell, ',');
      only_point += with_point && !with_comma ? 1 : 0;
      only_comma += with_comma && !with_point ? 1 : 0;
      if (with_point && with_comma && cell.find(',') != std::string_view::npos) either_way = cell;
      has_point = has_point || (with_point && cell.find('.') != std::string_view::npos);
    }
  }
  if (only_point + only_comma > 0) return only_comma > only_point ? ',' : '.';
  if (either_way.empty()) return has_point ? '.' : either_mark;
  throw std::invalid_argument(
      fmt::format("the comma in {} may be a decimal mark or may group thousands. Say which with --decimal , "
                  "or --decimal .",
                  in_quotes(either_way)));
}

}  // namespace

Dialect detect_dialect(std::span<const std::string> lines, const TableOptions& options) {
  const char separator = options.separator ? *options.separator : detect_separator(lines);
  return {separator, options.decimal_mark ? *options.decimal_mark : detect_decimal_mark(lines, separator)};
}

}  // namespace mife
