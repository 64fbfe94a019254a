#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/table/table_options.h"

namespace mife {

// What most of a column's cells hold.
enum class CellKind : std::uint8_t { number, date, clock, text, no_value };

struct Column {
  enum class Role : std::uint8_t {
    tag,
    date,
    clock,        // The time of day, beside a date.
    number_time,  // Unix time, or a spreadsheet's count of days.
    time_hint,    // WinCC's Time_ms, which tells whether the day or the month comes first.
    label,        // In the long form, the tag's name.
    quality,
    left_out,
    padding,
  };

  std::string name;
  Role role = Role::tag;
};

struct Columns {
  std::vector<Column> all;
  bool is_long_form = false;
  bool lost_characters = false;  // Some names were not UTF-8.

  std::optional<std::size_t> find(Column::Role role) const;
};

// `names` is the header, or empty. Throws std::invalid_argument.
Columns describe_columns(std::span<const std::string_view> names, std::span<const CellKind> kinds,
                         const TableOptions& options);

}  // namespace mife
