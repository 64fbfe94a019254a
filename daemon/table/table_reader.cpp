#include "daemon/table/table_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using Role = Column::Role;

constexpr std::size_t layout_lines = 100;
constexpr std::size_t layout_bytes = std::size_t{2} << 20U;
constexpr std::uint64_t reported_faults = 10;

bool is_empty_row(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"\x1A") == std::string_view::npos;
}

}  // namespace

TableReader::TableReader(const TableOptions& options, Report report)
    : lines_(options.path), report_(std::move(report)) {
  read_first_lines();
  if (first_lines_.empty()) throw TableError(name() + ": is empty");
  try {
    layout_ = detect_layout(first_lines_, options);
  } catch (const std::invalid_argument& problem) {
    throw TableError(fmt::format("{}: {}", name(), problem.what()));
  }
  next_first_line_ = layout_.first_row;
  describe_layout();
  if (!options.tags.empty()) keep_only(options.tags);
  if (tags_.empty()) throw TableError(name() + ": has no column of numbers");
}

void TableReader::read_first_lines() {
  for (std::size_t bytes = 0; first_lines_.size() < layout_lines && bytes < layout_bytes;) {
    const auto line = lines_.next();
    if (!line) break;
    if (is_empty_row(*line)) continue;
    first_lines_.emplace_back(*line);
    first_line_numbers_.push_back(lines_.line_number());
    bytes += line->size();
  }
}

void TableReader::describe_layout() {
  std::vector<std::string> left_out;
  for (std::size_t index = 0; index < layout_.columns.size(); ++index) {
    const auto& [column_name, role] = layout_.columns[index];
    if (role == Role::tag) {
      tags_.push_back(column_name);
      tag_columns_.push_back(index);
    } else if (role == Role::label) {
      label_column_ = index;
      label_name_ = column_name;
    } else if (role == Role::date || role == Role::epoch_time) {
      time_column_ = index;
    } else if (role == Role::left_out) {
      left_out.push_back(in_quotes(column_name));
    }
  }
  std::vector<std::uint64_t> skipped;
  for (std::size_t line = 0; line < layout_.first_row; ++line) {
    if (line != layout_.header) skipped.push_back(first_line_numbers_[line]);
  }
  if (!skipped.empty())
    report_(fmt::format("{}: lines taken for titles or units: {}", name(), fmt::join(skipped, ", ")));
  if (!left_out.empty())
    report_(
        fmt::format("{}: columns left out, as they hold no readings: {}", name(), fmt::join(left_out, ", ")));
}

void TableReader::keep_only(const std::vector<std::string>& wanted) {
  std::vector<std::size_t> columns;
  for (const std::string& tag : wanted) {
    const auto found = std::ranges::find(tags_, tag);
    if (found == tags_.end()) throw TableError(fmt::format("{}: has no tag {}", name(), in_quotes(tag)));
    columns.push_back(tag_columns_[found - tags_.begin()]);
  }
  tags_ = wanted;
  tag_columns_ = std::move(columns);
}

bool TableReader::read(TableChunk& chunk, std::size_t max_rows, Wait wait) {
  chunk.rows.tags = tags_.size();
  chunk.rows.clear();
  chunk.labels.clear();
  while (chunk.rows.size() < max_rows) {
    if (next_first_line_ < first_lines_.size()) {
      take_line(first_lines_[next_first_line_], first_line_numbers_[next_first_line_], chunk);
      ++next_first_line_;
      continue;
    }
    if (wait == Wait::for_one_row && chunk.rows.size() > 0 && !lines_.is_ready()) break;
    const auto line = lines_.next();
    if (!line) break;
    if (!is_empty_row(*line)) take_line(*line, lines_.line_number(), chunk);
  }
  return chunk.rows.size() > 0;
}

void TableReader::take_line(std::string_view line, std::uint64_t number, TableChunk& chunk) {
  const bool repeats_header = layout_.header && line == first_lines_[*layout_.header];
  if (repeats_header || line.starts_with("# ")) return;
  split_cells(line, layout_.dialect.separator, cells_);
  if (!has_right_width()) {
    fault(number, fmt::format("the line has {} cells, not {}, and is skipped", cells_.size(),
                              layout_.columns.size()));
    return;
  }
  if (!take_time(number, chunk)) return;
  if (label_column_) chunk.labels.push_back(text_of(cells_[*label_column_]));
  for (const std::size_t column : tag_columns_) {
    const auto value = parse_value(cells_[column], layout_.dialect.decimal_mark);
    chunk.rows.values.push_back(value.value_or(missing));
    if (value) continue;
    fault(number, fmt::format("{} in column {} is not a number, and counts as missing",
                              in_quotes(cells_[column]), in_quotes(layout_.columns[column].name)));
  }
}

// Only padding may be absent, and only empty cells may lie in it or past it.
bool TableReader::has_right_width() const {
  const std::vector<Column>& columns = layout_.columns;
  for (std::size_t column = std::max(cells_.size(), columns.size()); column-- > 0;) {
    if (column < columns.size() && columns[column].role != Role::padding) return column < cells_.size();
    if (column < cells_.size() && !cells_[column].empty()) return false;
  }
  return true;
}

bool TableReader::take_time(std::uint64_t number, TableChunk& chunk) {
  if (!time_column_) return true;
  const std::string_view cell = cells_[*time_column_];
  const auto time_ns = layout_.columns[*time_column_].role == Role::date
                           ? parse_date_ns(cell)
                           : parse_epoch_ns(cell, layout_.dialect.decimal_mark);
  if (time_ns) {
    chunk.rows.time_ns.push_back(*time_ns);
  } else {
    fault(number, fmt::format("{} is not a time, so the line is skipped", in_quotes(cell)));
  }
  return time_ns.has_value();
}

void TableReader::fault(std::uint64_t number, const std::string& problem) {
  if (++faults_ <= reported_faults) report_(fmt::format("{}:{}: {}", name(), number, problem));
}

}  // namespace mife
