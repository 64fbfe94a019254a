#include "daemon/table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>

#include "daemon/table/cells.h"

namespace mife {
namespace {

using Cells = std::vector<std::string_view>;

using Kind = CellKind;

Kind kind_of(const Cells& cells, std::size_t column, char decimal_mark) {
  if (column >= cells.size()) return Kind::no_value;
  if (const auto value = parse_value(cells[column], decimal_mark))
    return std::isnan(*value) ? Kind::no_value : Kind::number;
  // 18.07.00 could be either.
  if (column > 0 && parse_clock_ns(cells[column]) && parse_date(cells[column - 1])) return Kind::clock;
  if (parse_date(cells[column])) return Kind::date;
  return parse_clock_ns(cells[column]) ? Kind::clock : Kind::text;
}

// The later half of the first lines lies below any title and header, and so shows what rows look like.
std::span<const Cells> later_half(std::span<const Cells> lines) {
  return lines.subspan(lines.size() / 2);
}

template <class Key>
Key most_common(const std::map<Key, std::size_t>& counts, Key otherwise) {
  const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return most != counts.end() ? most->first : otherwise;
}

std::vector<Kind> column_kinds(std::span<const Cells> rows, std::size_t width, char decimal_mark) {
  std::vector<Kind> kinds;
  for (std::size_t column = 0; column < width; ++column) {
    std::map<Kind, std::size_t> counts;
    for (const Cells& cells : rows) ++counts[kind_of(cells, column, decimal_mark)];
    counts.erase(Kind::no_value);
    kinds.push_back(most_common(counts, Kind::no_value));
  }
  return kinds;
}

bool is_row(const Cells& cells, std::span<const Kind> kinds, char decimal_mark) {
  const bool has_numbers = std::ranges::count(kinds, Kind::number) > 0;
  std::size_t fitting = 0;
  std::size_t words = 0;
  for (std::size_t column = 0; column < std::min(cells.size(), kinds.size()); ++column) {
    if (kinds[column] == Kind::text || cells[column].empty()) continue;
    if (cells[column] == "-") continue;  // As common among units as among readings.
    const Kind kind = kind_of(cells, column, decimal_mark);
    if (kind == Kind::text && kinds[column] == Kind::date)
      return false;  // Though the other names be numbers.
    if (kind == Kind::text && kinds[column] == Kind::no_value && has_numbers) continue;
    ++(kind == Kind::text || (kind == Kind::date && kinds[column] == Kind::number) ? words : fitting);
  }
  return 2 * cells.size() > kinds.size() && fitting > words;
}

// pandas names the columns of an array 0, 1, 2 and so on, after an empty name for its index.
bool counts_columns(const Cells& cells, std::span<const Cells> rows) {
  const std::size_t first = cells[0].empty() ? 1 : 0;
  for (std::size_t column = first; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column - first)) return false;
  }
  const auto has_fraction = [](std::string_view cell) {
    return cell.find_first_of(".,") != std::string_view::npos;
  };
  return cells.size() > first + 1 &&
         std::ranges::any_of(rows, [&](const Cells& row) { return std::ranges::any_of(row, has_fraction); });
}

// Of the lines above the rows, the one with the most different names. Titles and units have fewer.
std::optional<std::size_t> find_header(std::span<const Cells> above, std::size_t width, char separator) {
  std::optional<std::size_t> header;
  std::size_t most = (width - 1) / 2;
  for (std::size_t line = 0; line < above.size(); ++line) {
    std::set<std::string_view> names(above[line].begin(), above[line].end());
    names.erase("");
    const std::size_t size = above[line].size();
    if (separator == aligned && size != width) continue;  // Any sentence splits into words.
    const std::size_t merit = size == width ? width + names.size() : std::min(names.size(), width);
    if (merit > most && 2 * names.size() >= std::min<std::size_t>(width, 3)) header = line;
    if (header == line) most = merit;
  }
  return header;
}

}  // namespace

Layout detect_layout(std::span<const std::string> lines, const TableOptions& options) {
  Layout layout{.dialect = detect_dialect(lines, options)};
  const char decimal_mark = layout.dialect.decimal_mark;
  std::vector<Cells> split(lines.size());
  std::map<std::size_t, std::size_t> widths;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    std::string_view text = lines[line];
    if (text.starts_with("# ")) text.remove_prefix(2);  // As NumPy writes a header.
    split_cells(text, layout.dialect.separator, split[line]);
    if (!lines[line].starts_with("# ") && (line > 0 || lines.size() <= 3)) ++widths[split[line].size()];
  }
  const std::size_t width = most_common<std::size_t>(widths, 0);
  const std::vector<Kind> usual = column_kinds(later_half(split), width, decimal_mark);
  const auto first_row =
      std::ranges::find_if(split, [&](const Cells& cells) { return is_row(cells, usual, decimal_mark); });
  if (first_row == split.end())
    throw std::invalid_argument("no rows of numbers were found in its first lines");
  layout.first_row = first_row - split.begin();
  const bool has_names = layout.first_row == 0 && options.label &&
                         std::ranges::count(split[0], *options.label) > 0 &&
                         !parse_value(*options.label, decimal_mark);
  if (has_names || counts_columns(*first_row, split)) ++layout.first_row;
  layout.header = find_header(std::span(split).first(layout.first_row), width, layout.dialect.separator);

  Cells names = layout.header ? split[*layout.header] : Cells();
  while (names.size() > width && names.back().empty()) names.pop_back();
  const std::vector<Kind> kinds =
      column_kinds(std::span(split).subspan(layout.first_row), width, decimal_mark);
  const bool has_unnamed_values =
      !names.empty() && names.size() < width && kinds[names.size()] != Kind::no_value;
  if (names.size() > width || has_unnamed_values) {
    throw std::invalid_argument(
        fmt::format("the header has {} names, but the rows have {} cells. Quote names that hold the "
                    "separator, or set --separator",
                    names.size(), width));
  }
  layout.columns = describe_columns(names, kinds, options);
  return layout;
}

}  // namespace mife
