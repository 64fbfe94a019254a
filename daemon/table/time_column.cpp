#include "daemon/table/time_column.h"

#include <fmt/core.h>

#include <cmath>

#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using Role = Column::Role;

// A spreadsheet's days count from the end of 1899. Those of the years 1954 to 2119 are taken for dates.
std::optional<std::int64_t> from_spreadsheet_days(double days) {
  constexpr double days_to_1970 = 25'569;
  if (std::isnan(days) || days < 20'000 || days > 80'000) return std::nullopt;
  return std::llround((days - days_to_1970) * 86'400'000) * 1'000'000;
}

}  // namespace

TimeColumn::TimeColumn(const Layout& layout, std::optional<DateOrder> order)
    : column_(layout.columns.find(Role::date)),
      clock_(layout.columns.find(Role::clock)),
      hint_(layout.columns.find(Role::time_hint)),
      decimal_mark_(layout.dialect.decimal_mark),
      is_number_(!column_),
      order_(order) {
  if (is_number_) column_ = layout.columns.find(Role::number_time);
}

bool TimeColumn::look_at(Cells cells) {
  if (!exists()) return false;
  if (first_cell_.empty()) first_cell_ = cells[index()];
  if (is_number_) {
    counts_days_ = from_spreadsheet_days(parse_value(first_cell_, decimal_mark_).value_or(0)).has_value();
    return false;
  }
  const auto date = date_in(cells);
  if (!date) return true;
  constexpr double wincc_units_per_day = 1e6;
  const double hint = hint_ ? parse_value(cells[*hint_], decimal_mark_).value_or(0) : 0;
  clues_.add(*date, from_spreadsheet_days(hint / wincc_units_per_day));
  return !order_ && date->needs_order && !clues_.order();
}

std::string TimeColumn::decide() {
  if (counts_days_) return fmt::format("times such as {} are taken for a spreadsheet's days", first_cell_);
  if (!order_) order_ = clues_.order();
  if (order_ || !clues_.order_matters()) return "";
  const std::string doubt =
      fmt::format("in dates such as {}, either the day or the month may come first", in_quotes(first_cell_));
  if (!clues_.has_am_pm())
    throw std::invalid_argument(doubt + ". Say which with --dates day-first or --dates month-first");
  order_ = DateOrder::month_first;
  return doubt + ". AM and PM suggest the month; --dates day-first says otherwise";
}

std::optional<Date> TimeColumn::date_in(Cells cells) const {
  auto date = parse_date(cells[index()]);
  if (!date || !clock_ || date->clock_ns != 0) return date;
  const auto clock_ns = parse_clock_ns(cells[*clock_]);
  if (!clock_ns) return std::nullopt;
  date->clock_ns = *clock_ns;
  return date;
}

std::optional<std::int64_t> TimeColumn::read(Cells cells) const {
  if (counts_days_) return from_spreadsheet_days(parse_value(cells[index()], decimal_mark_).value_or(0));
  if (is_number_) return parse_epoch_ns(cells[index()], decimal_mark_);
  const auto date = date_in(cells);
  return date ? date->time_ns(order_.value_or(DateOrder::day_first)) : std::nullopt;
}

std::string TimeColumn::describe() const {
  if (is_number_) return counts_days_ ? "spreadsheet days" : "Unix time";
  if (!order_) return "dates";
  return *order_ == DateOrder::day_first ? "dates, day first" : "dates, month first";
}

}  // namespace mife
