#include "daemon/table/columns.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <map>
#include <stdexcept>

#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

using Role = Column::Role;
using Kind = CellKind;

// Whatever its letter case, spaces and underscores.
bool is_named(const Column& column, std::initializer_list<std::string_view> names) {
  std::string plain = absl::AsciiStrToLower(column.name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return std::ranges::find(names, plain) != names.end();
}

std::size_t find_label(const std::vector<Column>& columns, const std::string& label) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  auto found = std::ranges::find(names, label);
  if (found == names.end())
    found = std::ranges::find(names, absl::AsciiStrToLower(label),
                              [](const std::string& name) { return absl::AsciiStrToLower(name); });
  if (found != names.end()) return found - names.begin();
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (label == std::to_string(column + 1)) return column;
  }
  constexpr std::size_t shown = 6;
  if (names.size() > 2 * shown) {
    names.erase(names.begin() + shown + 1, names.end() - shown);
    names[shown] = "...";
  }
  throw std::invalid_argument(fmt::format("there is no label column {}. The columns are: {}",
                                          in_quotes(label), fmt::join(names, ", ")));
}

Columns name_columns(std::span<const std::string_view> names, std::span<const Kind> kinds) {
  Columns columns;
  std::map<std::string, int> uses;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    const std::string given = index < names.size() ? text_of(names[index]) : "";
    std::string name =
        given.empty() ? fmt::format("x{}", index + 1) : boost::locale::conv::utf_to_utf<char>(given);
    columns.lost_characters = columns.lost_characters || name.size() < given.size();
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
    const bool is_index = index == 0 && !names.empty() && given.empty();
    const bool is_padding =
        given.empty() && kinds[index] == Kind::no_value && (!names.empty() || index + 1 == kinds.size());
    const bool holds_readings = kinds[index] == Kind::number || kinds[index] == Kind::no_value;
    columns.all.push_back({name, is_padding                    ? Role::padding
                                 : holds_readings && !is_index ? Role::tag
                                                               : Role::left_out});
  }
  return columns;
}

void find_time(std::vector<Column>& columns, std::span<const Kind> kinds) {
  const auto first = [&](Kind kind, bool must_be_named) -> Column* {
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      const bool fits = !must_be_named || is_named(columns[index], {"time", "timestamp", "datetime", "date",
                                                                    "timens", "timems"});
      if (kinds[index] == kind && columns[index].role != Role::label && fits) return &columns[index];
    }
    return nullptr;
  };
  Column* date = first(Kind::date, false);
  if (date != nullptr) date->role = Role::date;
  if (Column* clock = first(Kind::clock, false); clock != nullptr && date != nullptr)
    clock->role = Role::clock;
  if (Column* number = first(Kind::number, true))
    number->role = date != nullptr ? Role::time_hint : Role::number_time;
}

// One reading to a line: a time, a tag's name, a value, and perhaps its quality.
bool find_long_form(Columns& columns, std::span<const Kind> kinds, bool has_header, bool is_demanded) {
  std::vector<Column>& all = columns.all;
  const auto named = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find_if(all, [&](const Column& column) { return is_named(column, names); });
  };
  auto name = named({"tag", "tagname", "tagid", "tagpath", "varname", "variable", "name", "point",
                     "pointname", "sensor", "item", "itemid", "metric", "signal"});
  auto value = named({"value", "varvalue", "val", "reading", "tagvalue"});
  const auto quality = named({"quality", "validity", "status", "q"});
  const bool has_its_shape = !has_header && all.size() == 3 && std::ranges::count(kinds, Kind::text) == 1;
  if (is_demanded || has_its_shape) {
    if (name == all.end()) name = all.begin() + (std::ranges::find(kinds, Kind::text) - kinds.begin());
    if (value == all.end()) value = std::ranges::find(all, Role::tag, &Column::role);
  }
  const auto numbers = std::ranges::count(all, Role::tag, &Column::role);
  const bool has_time = columns.find(Role::date) || columns.find(Role::number_time);
  if (name == all.end() || value == all.end() || !has_time || (numbers > 3 && !is_demanded)) return false;
  for (Column& column : all) column.role = column.role == Role::tag ? Role::left_out : column.role;
  name->role = Role::label;
  value->role = Role::tag;
  if (quality != all.end()) quality->role = Role::quality;
  return true;
}

}  // namespace

std::optional<std::size_t> Columns::find(Role role) const {
  const auto found = std::ranges::find(all, role, &Column::role);
  return found != all.end() ? std::optional<std::size_t>(found - all.begin()) : std::nullopt;
}

Columns describe_columns(std::span<const std::string_view> names, std::span<const Kind> kinds,
                         const TableOptions& options) {
  Columns columns = name_columns(names, kinds);
  const bool is_demanded = options.form == TableOptions::Form::long_form;
  if (options.form != TableOptions::Form::wide) {
    Columns as_long = columns;
    find_time(as_long.all, kinds);
    // A label that names a column shows the table to be wide.
    const bool has_label_column =
        options.label && std::ranges::count(columns.all, *options.label, &Column::name) > 0;
    as_long.is_long_form =
        (is_demanded || !has_label_column) && find_long_form(as_long, kinds, !names.empty(), is_demanded);
    if (as_long.is_long_form) return as_long;
    if (is_demanded)
      throw std::invalid_argument(
          "the long form needs a column each for the time, the tag's name and the value");
  }
  if (options.label) columns.all[find_label(columns.all, *options.label)].role = Role::label;
  find_time(columns.all, kinds);
  return columns;
}

}  // namespace mife
