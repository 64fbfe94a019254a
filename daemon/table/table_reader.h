#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/table/layout.h"
#include "daemon/table/line_reader.h"
#include "daemon/table/row_source.h"

namespace mife {

// Streams the rows of a table from a file or a pipe. Throws TableError if there is no table in it.
//
// A cell that cannot be read becomes a missing value, and a line that cannot be a row is skipped.
// Each such fault is reported with its place, and costs nothing else.
class TableReader : public RowSource {
 public:
  using Report = std::function<void(const std::string&)>;

  TableReader(const TableOptions& options, Report report);

  const std::string& name() const final { return lines_.name(); }
  const std::vector<std::string>& tags() const override { return tags_; }
  const std::optional<std::string>& label_name() const override { return label_name_; }
  bool read(TableChunk& chunk, std::size_t max_rows, Wait wait) override;
  std::uint64_t faults() const override { return faults_; }
  std::optional<double> share_read() const override { return lines_.share_read(); }

 private:
  void read_first_lines();
  void describe_layout();
  void keep_only(const std::vector<std::string>& wanted);
  void take_line(std::string_view line, std::uint64_t number, TableChunk& chunk);
  bool has_right_width() const;
  bool take_time(std::uint64_t number, TableChunk& chunk);
  void fault(std::uint64_t number, const std::string& problem);

  LineReader lines_;
  Report report_;
  std::vector<std::string> first_lines_;
  std::vector<std::uint64_t> first_line_numbers_;
  std::size_t next_first_line_ = 0;
  Layout layout_;
  std::vector<std::string> tags_;
  std::vector<std::size_t> tag_columns_;
  std::optional<std::size_t> time_column_;
  std::optional<std::size_t> label_column_;
  std::optional<std::string> label_name_;
  std::vector<std::string_view> cells_;
  std::uint64_t faults_ = 0;
};

}  // namespace mife
