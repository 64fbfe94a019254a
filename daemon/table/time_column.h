#pragma once

#include <span>
#include <string>

#include "daemon/table/layout.h"

namespace mife {

// Reads each row's time, from whichever columns hold it.
class TimeColumn {
 public:
  using Cells = std::span<const std::string_view>;

  TimeColumn() = default;
  TimeColumn(const Layout& layout, std::optional<DateOrder> order);

  bool exists() const { return column_.has_value(); }
  std::size_t index() const { return column_.value_or(0); }

  // To be given the rows from the first on, for as long as it returns true. Then `decide`.
  bool look_at(Cells cells);

  // Returns what it assumed, if anything. Throws std::invalid_argument if the dates can be read both ways.
  std::string decide();

  std::optional<std::int64_t> read(Cells cells) const;
  std::string describe() const;

 private:
  std::optional<Date> date_in(Cells cells) const;

  std::optional<std::size_t> column_;
  std::optional<std::size_t> clock_;
  std::optional<std::size_t> hint_;
  char decimal_mark_ = '.';
  bool is_number_ = false;
  bool counts_days_ = false;
  std::optional<DateOrder> order_;
  DateOrderClues clues_;
  std::string first_cell_;
};

}  // namespace mife
