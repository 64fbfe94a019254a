#include "daemon/base/dates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>
#include <utility>

namespace mife {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr std::int64_t minute_ns = 60 * second_ns;
constexpr std::int64_t hour_ns = 60 * minute_ns;
constexpr std::int64_t day_ns = 24 * hour_ns;

// A strptime format reads one spelling, and trying dozens on every row is slow. This reads them all.
class Scanner {
 public:
  struct Number {
    int value = 0;
    int digits = 0;
  };

  explicit Scanner(std::string_view text) : text_(text) {}

  bool is_done() const { return text_.empty(); }

  Number number(int most_digits) {
    Number number;
    for (; number.digits < most_digits && !text_.empty() && absl::ascii_isdigit(text_[0]);
         ++number.digits, text_.remove_prefix(1)) {
      number.value = (10 * number.value) + (text_[0] - '0');
    }
    return number;
  }

  char skip_one_of(std::string_view marks) {
    if (text_.empty() || marks.find(text_[0]) == std::string_view::npos) return 0;
    const char mark = text_[0];
    text_.remove_prefix(1);
    return mark;
  }

  void skip_all_of(std::string_view marks) {
    text_.remove_prefix(std::min(text_.find_first_not_of(marks), text_.size()));
  }

  bool skip_word(std::string_view word) {
    const bool found = absl::StartsWithIgnoreCase({text_.data(), text_.size()}, {word.data(), word.size()});
    if (found) text_.remove_prefix(word.size());
    return found;
  }

  int month_name() {
    constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
    for (std::size_t month = 0; month < names.size() && !text_.empty() && absl::ascii_isalpha(text_[0]);
         ++month) {
      if (skip_word(names[month]) || skip_word(names[month].substr(0, 4)) ||
          skip_word(names[month].substr(0, 3)))
        return static_cast<int>(month) + 1;
    }
    return 0;
  }

 private:
  std::string_view text_;
};

std::int64_t scan_offset_ns(Scanner& scanner) {
  scanner.skip_all_of(" ");
  std::ignore = scanner.skip_word("Z") || scanner.skip_word("UTC") || scanner.skip_word("GMT");
  const char sign = scanner.skip_one_of("+-");
  if (sign == 0) return 0;
  const int hours = scanner.number(2).value;
  scanner.skip_one_of(":");
  return (sign == '-' ? -1 : 1) * ((hours * hour_ns) + (scanner.number(2).value * minute_ns));
}

// Returns the number of its parts, from the hour to the second, or 0 if it is no time of day.
int scan_clock(Scanner& scanner, Date& date) {
  std::array<int, 3> parts{};
  int count = 0;
  do {
    const Scanner::Number part = scanner.number(2);
    if (part.digits < (count == 0 ? 1 : 2)) return 0;
    parts[count++] = part.value;
  } while (count < 3 && scanner.skip_one_of(":.") != 0);
  std::int64_t fraction_ns = 0;
  if (count == 3 && scanner.skip_one_of(".,:") != 0) {
    const Scanner::Number fraction = scanner.number(9);
    fraction_ns = fraction.value;
    for (int digits = fraction.digits; digits < 9; ++digits) fraction_ns *= 10;
    scanner.skip_all_of("0123456789");
  }
  scanner.skip_all_of(" ");
  const bool is_pm = scanner.skip_word("PM");
  date.has_am_pm = is_pm || scanner.skip_word("AM");
  if (parts[0] > (date.has_am_pm ? 12 : 24) || parts[1] > 59 || parts[2] > 60) return 0;
  if (date.has_am_pm) parts[0] = (parts[0] % 12) + (is_pm ? 12 : 0);
  date.has_clock = true;
  date.clock_ns = (parts[0] * hour_ns) + (parts[1] * minute_ns) + (parts[2] * second_ns) + fraction_ns -
                  scan_offset_ns(scanner);
  return scanner.is_done() ? count : 0;
}

std::optional<Date> scan_day(Scanner& scanner) {
  int month = scanner.month_name();
  scanner.skip_all_of(month != 0 ? ". " : "");
  const Scanner::Number lead = scanner.number(4);
  const char mark = scanner.skip_one_of("-/. ,");
  if (lead.digits == 0 || lead.digits == 3 || mark == 0) return std::nullopt;
  scanner.skip_all_of(" ");
  const bool is_named = month != 0 || (month = scanner.month_name()) != 0;
  if (!is_named) month = scanner.number(2).value;
  if (is_named) scanner.skip_all_of("-/. ,");
  if (!is_named && (mark == ' ' || mark == ',' || scanner.skip_one_of({&mark, 1}) == 0)) return std::nullopt;
  const Scanner::Number last = scanner.number(lead.digits == 4 ? 2 : 4);
  if (lead.digits == 4) return Date{lead.value, last.value, month};
  if (last.digits != 2 && last.digits != 4) return std::nullopt;
  constexpr int first_short_year = 70;
  const int century = last.digits == 4 ? 0 : last.value < first_short_year ? 2000 : 1900;
  // Nobody puts the month first between dots.
  return Date{century + last.value, lead.value, month, !is_named && mark != '.'};
}

}  // namespace

std::optional<std::int64_t> Date::time_ns(DateOrder order) const {
  using namespace std::chrono;
  const bool swaps = needs_order && order == DateOrder::month_first;
  const year_month_day day_of_year(std::chrono::year(year), month(swaps ? first : second),
                                   day(swaps ? second : first));
  constexpr int first_year = 1700;  // Nanoseconds in 64 bits reach little further.
  constexpr int last_year = 2250;
  if (!day_of_year.ok() || year < first_year || year > last_year) return std::nullopt;
  return (sys_days(day_of_year).time_since_epoch().count() * day_ns) + clock_ns;
}

std::optional<Date> parse_date(std::string_view cell) {
  Scanner scanner(cell);
  std::optional<Date> date = scan_day(scanner);
  if (date && !scanner.is_done()) {
    if (scanner.skip_one_of("T _,") == 0) return std::nullopt;
    scanner.skip_all_of(" ");
    if (scan_clock(scanner, *date) == 0) return std::nullopt;
  }
  return date && (date->time_ns(DateOrder::day_first) || date->time_ns(DateOrder::month_first))
             ? date
             : std::nullopt;
}

std::string iso_time(std::int64_t time_ns) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixNanos(time_ns), absl::UTCTimeZone());
}

std::optional<std::int64_t> parse_clock_ns(std::string_view cell) {
  Scanner scanner(cell);
  Date date;
  const int least_parts = cell.find(':') != std::string_view::npos ? 2 : 3;  // 18.00 is a number.
  return scan_clock(scanner, date) >= least_parts ? std::optional(date.clock_ns) : std::nullopt;
}

void DateOrderClues::add(const Date& date, std::optional<std::int64_t> hint_ns) {
  using Order = DateOrder;
  const std::optional<Date> before = std::exchange(last_, date);
  const auto by_day = date.time_ns(Order::day_first);
  const auto by_month = date.time_ns(Order::month_first);
  if (order_ || !date.needs_order) return;
  order_matters_ = order_matters_ || by_day != by_month;
  if (!by_day || !by_month) {
    order_ = by_day ? Order::day_first : Order::month_first;
    return;
  }
  // Within days of the hint, or of the row before in a file with several rows a day, and the other far off.
  const auto choose_nearer = [&](std::int64_t day_first_ns, std::int64_t month_first_ns) {
    const auto [near, far] =
        std::minmax({std::abs(*by_day - day_first_ns), std::abs(*by_month - month_first_ns)});
    if (near < 4 * day_ns && far > 26 * day_ns)
      order_ = near == std::abs(*by_day - day_first_ns) ? Order::day_first : Order::month_first;
  };
  if (hint_ns) choose_nearer(*hint_ns, *hint_ns);
  if (!before) return;
  if (before->first == date.first && before->second == date.second) {
    repeats_days_ = repeats_days_ || before->clock_ns != date.clock_ns;
  } else if (repeats_days_) {
    choose_nearer(before->time_ns(Order::day_first).value_or(*by_day),
                  before->time_ns(Order::month_first).value_or(*by_month));
  }
}

}  // namespace mife
