#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/support/parallel.h"
#include "daemon/table/line_reader.h"
#include "daemon/table/row_parser.h"
#include "daemon/table/row_source.h"

namespace mife {

using Report = std::function<void(const std::string&)>;

// Streams the lines of a table from a file or a pipe, as rows. Throws TableError if there is no table
// in it. Each fault is reported with its place, and costs nothing else.
//
// Of a table in the long form, a row is one reading, and its label is the tag's name.
class TableReader : public RowSource {
 public:
  TableReader(const TableOptions& options, Report report, const Parallel& parallel = serial);

  const std::string& name() const final { return lines_.name(); }
  const std::vector<std::string>& tags() const override { return tags_; }
  const std::optional<std::string>& label_name() const override { return label_name_; }
  bool read(TableChunk& chunk, std::size_t max_rows, Wait wait) override;
  TableFacts facts() const override { return facts_; }
  std::optional<double> share_read() const override { return lines_.share_read(); }

  bool is_long_form() const { return is_long_form_; }

 private:
  struct Line {
    std::string_view text;
    std::uint64_t number;
  };

  bool read_ahead();
  void prepare(const TableOptions& options);
  TimeColumn find_date_order(const Layout& layout, const TableOptions& options);
  void describe(const Layout& layout, const TimeColumn& time);
  void parse(std::span<const Line> lines, TableChunk& chunk);
  void note(const RowParser::Findings& findings);

  LineReader lines_;
  Report report_;
  const Parallel& parallel_;
  std::vector<std::string> ahead_;  // Lines that were read to find the layout.
  std::vector<std::uint64_t> ahead_numbers_;
  std::size_t ahead_bytes_ = 0;
  std::size_t next_ahead_ = 0;
  std::unique_ptr<RowParser> parser_;
  std::vector<std::string> tags_;
  std::optional<std::string> label_name_;
  bool is_long_form_ = false;
  TableFacts facts_;
};

}  // namespace mife
