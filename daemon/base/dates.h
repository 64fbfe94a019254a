// Dates as historians and spreadsheets spell them. A time without an offset is taken as UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mife {

enum class DateOrder : std::uint8_t { day_first, month_first };

struct Date {
  int year = 0;
  int first = 0;  // The day and the month, unless `needs_order`.
  int second = 0;
  bool needs_order = false;
  bool has_am_pm = false;
  bool has_clock = false;
  std::int64_t clock_ns = 0;  // Less the offset from UTC.

  // Nothing if there is no such day.
  std::optional<std::int64_t> time_ns(DateOrder order) const;
};

std::optional<Date> parse_date(std::string_view cell);

// ISO 8601, in UTC, with as many decimals as it needs.
std::string iso_time(std::int64_t time_ns);

// A time of day, for files that have it in a column of its own.
std::optional<std::int64_t> parse_clock_ns(std::string_view cell);

// Works out from a file's dates, in their order, whether the day or the month comes first.
class DateOrderClues {
 public:
  // `hint_ns` is the same time from another column, if there is one.
  void add(const Date& date, std::optional<std::int64_t> hint_ns = {});

  std::optional<DateOrder> order() const { return order_; }
  bool order_matters() const { return order_matters_; }
  bool has_am_pm() const { return last_ && last_->has_am_pm; }

 private:
  std::optional<Date> last_;
  bool repeats_days_ = false;
  bool order_matters_ = false;
  std::optional<DateOrder> order_;
};

}  // namespace mife
