#include "daemon/table/row_parser.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/base/quality.h"
#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using Role = Column::Role;

constexpr std::size_t no_tag = SIZE_MAX;

}  // namespace

RowParser::RowParser(const Layout& layout, std::string header_line, TimeColumn time,
                     std::vector<std::size_t> tag_columns, const std::vector<std::string>& missing_marks)
    : layout_(layout),
      header_line_(std::move(header_line)),
      time_(std::move(time)),
      tag_columns_(std::move(tag_columns)),
      tag_of_column_(layout.columns.all.size(), no_tag),
      label_(layout.columns.find(Role::label)),
      quality_(layout.columns.find(Role::quality)),
      missing_words_(missing_marks) {
  for (std::size_t tag = 0; tag < tag_columns_.size(); ++tag) tag_of_column_[tag_columns_[tag]] = tag;
  for (const std::string& mark : missing_marks) {
    if (const auto number = parse_value(mark, either_mark)) missing_numbers_.push_back(*number);
  }
}

void RowParser::parse(std::string_view line, std::uint64_t number, TableChunk& chunk,
                      Findings& findings) const {
  const bool counts_records =
      line.starts_with("$RT_COUNT$") || line.starts_with("\"$RT_COUNT$");  // WinCC's last line.
  if (is_empty_row(line) || line == header_line_ || line.starts_with("# ") || counts_records) return;
  if (parse_plain_line(line, chunk, findings)) return;
  std::vector<std::string_view>& cells = findings.cells;
  split_cells(line, layout_.dialect.separator, cells);
  if (!has_right_width(cells)) {
    findings.faults.emplace_back(number, fmt::format("the line has {} cells, not {}, and is skipped",
                                                     cells.size(), tag_of_column_.size()));
  } else if (!take_time_and_label(cells, chunk)) {
    findings.faults.emplace_back(
        number, fmt::format("{} is not a time, so the line is skipped", in_quotes(cells[time_.index()])));
  } else {
    const bool is_good = !quality_ || is_good_quality(cells[*quality_]);
    if (!is_good) ++findings.status_words["bad quality"];
    for (const std::size_t column : tag_columns_)
      chunk.rows.values.push_back(is_good ? value_of(column, number, findings) : missing);
  }
}

// Nearly every line has bare numbers between single separators. Those are parsed where they lie,
// without looking for the separator first. Anything else leaves the chunk as it was.
bool RowParser::parse_plain_line(std::string_view line, TableChunk& chunk, Findings& findings) const {
  const char separator = layout_.dialect.separator;
  if (separator == aligned || quality_ || !missing_words_.empty() || line.find('"') != std::string_view::npos)
    return false;
  const fast_float::parse_options options(fast_float::general,
                                          layout_.dialect.decimal_mark == ',' ? ',' : '.');
  if (options.decimal_point == separator) return false;
  std::vector<double>& values = chunk.rows.values;
  const std::size_t first = values.size();
  values.resize(first + tag_columns_.size(), missing);
  findings.cells.resize(tag_of_column_.size());
  const char* next = line.begin();
  std::size_t column = 0;
  for (bool has_more = true; has_more && column < tag_of_column_.size(); ++column) {
    const char* end = next;
    if (tag_of_column_[column] == no_tag) {
      end = std::find(next, line.end(), separator);
      findings.cells[column] = trimmed({next, end});
    } else if (next != line.end() && *next != separator) {
      end = fast_float::from_chars_advanced(next, line.end(), values[first + tag_of_column_[column]], options)
                .ptr;
    }
    has_more = end != line.end();
    const bool is_last = column + 1 == tag_of_column_.size();
    if (has_more == is_last || (has_more && *end != separator)) break;
    next = end + (has_more ? 1 : 0);
  }
  if (column == tag_of_column_.size() && take_time_and_label(findings.cells, chunk)) return true;
  values.resize(first);
  return false;
}

// Only padding may be absent, and only empty cells may lie in it or past it.
bool RowParser::has_right_width(std::span<const std::string_view> cells) const {
  const std::vector<Column>& columns = layout_.columns.all;
  for (std::size_t column = std::max(cells.size(), columns.size()); column-- > 0;) {
    if (column < columns.size() && columns[column].role != Role::padding) return column < cells.size();
    if (column < cells.size() && !cells[column].empty()) return false;
  }
  return true;
}

bool RowParser::take_time_and_label(std::span<const std::string_view> cells, TableChunk& chunk) const {
  if (time_.exists()) {
    const auto time_ns = time_.read(cells);
    if (!time_ns) return false;
    chunk.rows.time_ns.push_back(*time_ns);
  }
  if (label_) chunk.labels.push_back(text_of(cells[*label_]));
  return true;
}

double RowParser::value_of(std::size_t column, std::uint64_t number, Findings& findings) const {
  constexpr std::size_t max_words = 100;
  const std::string_view cell = findings.cells[column];
  const auto value = std::ranges::count(missing_words_, cell) > 0
                         ? missing
                         : parse_value(cell, layout_.dialect.decimal_mark);
  if (!value) {
    findings.faults.emplace_back(
        number, fmt::format("{} in column {} is not a number, and counts as missing", in_quotes(cell),
                            in_quotes(layout_.columns.all[column].name)));
    return missing;
  }
  if (!std::isnan(*value) && std::ranges::count(missing_numbers_, *value) == 0) return *value;
  if (!cell.empty())
    ++findings.status_words[findings.status_words.size() < max_words ? std::string(cell) : "others"];
  return missing;
}

}  // namespace mife
