#include "daemon/table/long_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <unordered_map>
#include <utility>

#include "core/methods/model_settings.h"

namespace mife {
namespace {

constexpr std::size_t readings_per_chunk = 4096;
constexpr double every_tag = -1;

}  // namespace

LongTable::LongTable(TableReader& lines, const TableOptions& options, Report report)
    : name_(lines.name()), report_(std::move(report)), label_name_(options.label) {
  const bool is_in_order = take_in(lines);
  spool_->rewind();
  if (!is_in_order) sort_by_time();
  facts_ = lines.facts();
  try {
    choice_ = std::make_unique<ColumnChoice>(all_tags_, options.tags, options.label);
  } catch (const std::invalid_argument& problem) {
    throw TableError(fmt::format("{}: {}", name_, problem.what()));
  }
  AssemblySettings settings = options.assembly;
  settings.wait = {};  // Nothing comes late from a sorted file.
  assembler_ = RowAssembler(all_tags_.size(), settings);
  if (options.holds_label) return;
  assembler_.set_label(choice_->label_column.value_or(SIZE_MAX));
  label_readings_.complete();
  assembler_.preview_label(label_readings_);
}

bool LongTable::take_in(TableReader& lines) {
  std::unordered_map<std::string, double> columns;
  bool is_in_order = true;
  std::int64_t last_ns = INT64_MIN;
  for (TableChunk chunk; lines.read(chunk, readings_per_chunk, Wait::until_full);) {
    TableChunk readings{.rows = {.tags = 2}};
    for (std::size_t line = 0; line < chunk.labels.size(); ++line) {
      const std::string& tag = chunk.labels[line];
      // WinCC writes such a line when it stops, or loses its connection.
      const bool is_outage = tag.starts_with("$RT_");
      if (tag.empty()) continue;
      if (!is_outage && columns.try_emplace(tag, all_tags_.size()).second)
        all_tags_.push_back(boost::locale::conv::utf_to_utf<char>(tag));
      if (all_tags_.size() > 10 * max_tags)
        throw TableError(name_ + ": names too many tags for a table in the long form. Try --form wide");
      if (tag == label_name_) label_readings_.add(chunk.rows.time_ns[line], chunk.rows.values[line]);
      readings.rows.append(std::array{is_outage ? every_tag : columns[tag], chunk.rows.values[line]});
      readings.rows.time_ns.push_back(chunk.rows.time_ns[line]);
      is_in_order =
          is_in_order && std::exchange(last_ns, chunk.rows.time_ns[line]) <= chunk.rows.time_ns[line];
    }
    spool_->write(readings);
  }
  return is_in_order;
}

void LongTable::sort_by_time() {
  std::vector<std::pair<std::int64_t, std::array<double, 2>>> all;
  for (TableChunk chunk; spool_->read(chunk);) {
    for (std::size_t row = 0; row < chunk.rows.size(); ++row)
      all.push_back({chunk.rows.time_ns[row], {chunk.rows.view().at(row, 0), chunk.rows.view().at(row, 1)}});
  }
  std::ranges::stable_sort(all, {}, [](const auto& reading) { return reading.first; });
  spool_ = std::make_unique<Spool>();
  label_readings_ = {};  // Their steps and repeats mean something only in order of time.
  for (std::size_t first = 0; first < all.size(); first += readings_per_chunk) {
    TableChunk chunk{.rows = {.tags = 2}};
    for (const auto& [time_ns, reading] :
         std::span(all).subspan(first, std::min(readings_per_chunk, all.size() - first))) {
      const auto [column, value] = reading;
      if (column != every_tag && all_tags_[static_cast<std::size_t>(column)] == label_name_)
        label_readings_.add(time_ns, value);
      chunk.rows.append(reading);
      chunk.rows.time_ns.push_back(time_ns);
    }
    spool_->write(chunk);
  }
  spool_->rewind();
}

bool LongTable::read(Readings& readings) {
  readings = {.arrival_ns = RowAssembler::from_a_file};
  TableChunk chunk;
  if (!spool_->read(chunk)) return false;
  for (std::size_t row = 0; row < chunk.rows.size(); ++row) {
    const double column = chunk.rows.view().at(row, 0);
    if (column != every_tag)
      readings.add(static_cast<std::uint32_t>(column), chunk.rows.time_ns[row], chunk.rows.view().at(row, 1));
    for (std::uint32_t tag = 0; column == every_tag && tag < all_tags_.size(); ++tag)
      readings.add(tag, chunk.rows.time_ns[row], missing);
  }
  return true;
}

void LongTable::assemble_more() {
  const RowAssembler::Sink sink{[this](RowBatch&& rows) { made_.push_back(std::move(rows)); },
                                [this](const SourceStatus&, const OpenRows::Reading&, Lateness reason) {
                                  ++facts_.status_words[reason == Lateness::superseded
                                                            ? "a reading before another of its tag in one row"
                                                            : "a time decades from the others"];
                                }};
  if (read(unassembled_)) return assembler_.take(unassembled_, sink);
  assembler_.take(Flush{}, sink);
  is_flushed_ = true;
  if (const auto period = assembler_.status().better_period) {
    report_(fmt::format("{}: most rows repeat the one before. Try --period {:g}s", name_,
                        std::chrono::duration<double>(*period).count()));
  }
}

bool LongTable::read(TableChunk& chunk, std::size_t max_rows, Wait /*wait*/) {
  chunk = {.rows = {.tags = choice_->tags.size()}};
  while (chunk.rows.size() < max_rows && (!made_.empty() || !is_flushed_)) {
    if (made_.empty()) {
      assemble_more();
      continue;
    }
    choice_->append_row(made_.front().view().row(next_row_), chunk);
    chunk.rows.time_ns.push_back(made_.front().time_ns[next_row_]);
    if (++next_row_ < made_.front().size()) continue;
    made_.pop_front();
    next_row_ = 0;
  }
  return chunk.rows.size() > 0;
}

}  // namespace mife
