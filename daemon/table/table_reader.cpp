#include "daemon/table/table_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/aligned_vector.h"
#include "daemon/table/cells.h"
#include "daemon/table/column_choice.h"
#include "proto/names.h"

namespace mife {
namespace {

using Role = Column::Role;

constexpr std::size_t layout_lines = 100;
constexpr std::size_t layout_bytes = std::size_t{2} << 20U;
constexpr std::size_t date_order_bytes = std::size_t{64} << 20U;
constexpr std::uint64_t reported_faults = 10;

}  // namespace

TableReader::TableReader(const TableOptions& options, Report report, const Parallel& parallel)
    : lines_(options.path, options.encoding), report_(std::move(report)), parallel_(parallel) {
  for (bool has_more = true; has_more && ahead_.size() < layout_lines && ahead_bytes_ < layout_bytes;)
    has_more = read_ahead();
  if (ahead_.empty()) throw TableError(lines_.name() + ": is empty");
  try {
    prepare(options);
  } catch (const std::invalid_argument& problem) {
    throw TableError(fmt::format("{}: {}", lines_.name(), problem.what()));
  }
}

bool TableReader::read_ahead() {
  const auto line = lines_.next();
  if (!line || is_empty_row(*line)) return line.has_value();
  ahead_.emplace_back(*line);
  ahead_numbers_.push_back(lines_.line_number());
  ahead_bytes_ += sizeof(std::string) + line->size();
  return true;
}

void TableReader::prepare(const TableOptions& options) {
  const Layout layout = detect_layout(ahead_, options);
  next_ahead_ = layout.first_row;
  is_long_form_ = layout.columns.is_long_form;
  std::vector<std::string> names;
  std::vector<std::size_t> columns;
  for (std::size_t index = 0; index < layout.columns.all.size(); ++index) {
    const auto& [column_name, role] = layout.columns.all[index];
    if (role == Role::label) label_name_ = column_name;
    if (role == Role::left_out) facts_.left_out.push_back(column_name);
    if (role != Role::tag) continue;
    names.push_back(column_name);
    columns.push_back(index);
  }
  ColumnChoice choice(names, is_long_form_ ? std::vector<std::string>() : options.tags, std::nullopt);
  for (std::size_t& column : choice.tag_columns) column = columns[column];
  tags_ = std::move(choice.tags);
  const TimeColumn time = find_date_order(layout, options);
  parser_ = std::make_unique<RowParser>(layout, layout.header ? ahead_[*layout.header] : "", time,
                                        std::move(choice.tag_columns), options.missing);
  describe(layout, time);
}

TimeColumn TableReader::find_date_order(const Layout& layout, const TableOptions& options) {
  TimeColumn time(layout, options.date_order);
  std::vector<std::string_view> cells;
  for (std::size_t line = layout.first_row;; ++line) {
    for (bool has_more = true; has_more && line == ahead_.size() && ahead_bytes_ < date_order_bytes;)
      has_more = read_ahead();
    if (line == ahead_.size()) break;
    split_cells(ahead_[line], layout.dialect.separator, cells);
    cells.resize(layout.columns.all.size());
    if (!time.look_at(cells)) break;
  }
  if (const std::string assumed = time.decide(); !assumed.empty())
    report_(fmt::format("{}: {}", name(), assumed));
  return time;
}

void TableReader::describe(const Layout& layout, const TimeColumn& time) {
  const char separator = layout.dialect.separator;
  facts_.form = {
      {"form", is_long_form_ ? "long" : "wide"},
      {"separator", separator == aligned ? "space"
                    : separator == '\t'  ? "tab"
                                         : std::string(1, separator)},
      {"decimal", layout.dialect.decimal_mark == ',' ? "," : "."},
      {"header", layout.header ? fmt::format("line {}", ahead_numbers_[*layout.header]) : "none"},
      {"time", time.exists() ? fmt::format("{} ({})", layout.columns.all[time.index()].name, time.describe())
                             : "none"}};
  std::vector<std::uint64_t> skipped;
  for (std::size_t line = 0; line < layout.first_row; ++line) {
    if (line != layout.header) skipped.push_back(ahead_numbers_[line]);
  }
  std::vector<std::string> left_out(facts_.left_out.size());
  std::ranges::transform(facts_.left_out, left_out.begin(), in_quotes);
  if (!skipped.empty())
    report_(fmt::format("{}: lines taken for titles or units: {}", name(), fmt::join(skipped, ", ")));
  if (!left_out.empty())
    report_(
        fmt::format("{}: columns left out, as they hold no readings: {}", name(), fmt::join(left_out, ", ")));
  if (layout.columns.lost_characters)
    report_(name() + ": some names are not UTF-8, and have lost characters. Try --encoding windows-1252");
}

bool TableReader::read(TableChunk& chunk, std::size_t max_rows, Wait wait) {
  chunk.rows.tags = tags_.size();
  chunk.rows.clear();
  chunk.labels.clear();
  for (std::vector<Line> lines; chunk.rows.size() < max_rows; lines.clear()) {
    const std::size_t wanted = max_rows - chunk.rows.size();
    for (; next_ahead_ < ahead_.size() && lines.size() < wanted; ++next_ahead_)
      lines.push_back({ahead_[next_ahead_], ahead_numbers_[next_ahead_]});
    if (lines.empty()) {
      if (wait == Wait::for_one_row && chunk.rows.size() > 0 && !lines_.is_ready()) break;
      for (auto line = lines_.next(); line;
           line = lines.size() < wanted ? lines_.next_at_hand() : std::nullopt)
        lines.push_back({*line, lines_.line_number()});
    }
    if (lines.empty()) break;
    parse(lines, chunk);
  }
  return chunk.rows.size() > 0;
}

void TableReader::parse(std::span<const Line> lines, TableChunk& chunk) {
  constexpr std::size_t cells_per_job = 16'384;
  const std::size_t lines_per_job = divide_up(cells_per_job, tags_.size());
  std::vector<TableChunk> parts(divide_up(lines.size(), lines_per_job));
  std::vector<RowParser::Findings> findings(parts.size());
  parallel_.for_each(parts.size(), [&](std::size_t job) {
    TableChunk& part = job == 0 ? chunk : parts[job];
    const auto some =
        lines.subspan(job * lines_per_job, std::min(lines_per_job, lines.size() - (job * lines_per_job)));
    if (job > 0) part.rows.values.reserve(some.size() * tags_.size());
    for (const Line& line : some) parser_->parse(line.text, line.number, part, findings[job]);
  });
  for (std::size_t job = 0; job < parts.size(); ++job) {
    chunk.rows.append(parts[job].rows.values);
    chunk.rows.time_ns.insert(chunk.rows.time_ns.end(), parts[job].rows.time_ns.begin(),
                              parts[job].rows.time_ns.end());
    std::ranges::move(parts[job].labels, std::back_inserter(chunk.labels));
    note(findings[job]);
  }
}

void TableReader::note(const RowParser::Findings& findings) {
  constexpr std::size_t max_words = 100;
  for (const auto& [word, count] : findings.status_words) {
    facts_.status_words[facts_.status_words.size() < max_words || facts_.status_words.contains(word)
                            ? word
                            : "others"] += count;
  }
  for (const auto& [number, problem] : findings.faults) {
    if (++facts_.faults <= reported_faults) report_(fmt::format("{}:{}: {}", name(), number, problem));
  }
}

}  // namespace mife
