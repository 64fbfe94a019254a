#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/table/table_chunk.h"
#include "daemon/table/time_column.h"

namespace mife {

// Turns the lines of a table whose layout is known into rows. It keeps no state, so threads may share it.
class RowParser {
 public:
  // What went wrong in some lines, or stood in for a value.
  struct Findings {
    std::vector<std::pair<std::uint64_t, std::string>> faults;  // With the line's number.
    std::map<std::string, std::uint64_t> status_words;
    std::vector<std::string_view> cells;
  };

  RowParser(const Layout& layout, std::string header_line, TimeColumn time,
            std::vector<std::size_t> tag_columns, const std::vector<std::string>& missing_marks);

  // A cell that cannot be read becomes a missing value, and a line that cannot be a row is skipped.
  void parse(std::string_view line, std::uint64_t number, TableChunk& chunk, Findings& findings) const;

  bool has_right_width(std::span<const std::string_view> cells) const;

 private:
  bool parse_plain_line(std::string_view line, TableChunk& chunk, Findings& findings) const;
  bool take_time_and_label(std::span<const std::string_view> cells, TableChunk& chunk) const;
  double value_of(std::size_t column, std::uint64_t number, Findings& findings) const;

  Layout layout_;
  std::string header_line_;
  TimeColumn time_;
  std::vector<std::size_t> tag_columns_;
  std::vector<std::size_t> tag_of_column_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> quality_;
  std::vector<std::string> missing_words_;
  std::vector<double> missing_numbers_;
};

}  // namespace mife
