#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// One upset, from the row at which the score passed its limit until it was back under it.
struct Alarm {
  // Both are stored and sent by their numbers, so new values go at the end.
  enum class Kind : std::uint8_t { process, sensor };
  enum class State : std::uint8_t { active, passed, marked_normal, became_normal, given_up };
  static constexpr std::array<std::string_view, 2> kind_names{"process", "sensor"};
  static constexpr std::array<std::string_view, 5> state_names{"active", "passed", "marked_normal",
                                                               "became_normal", "given_up"};

  struct Moment {
    std::uint64_t row;
    std::optional<std::int64_t> time_ns;

    bool operator==(const Moment&) const = default;
    void store(Fields& field) { field(1, row)(2, time_ns); }
  };

  // Values are in the plant's units, and NaN where there was none.
  struct Tag {
    std::string name;
    double share = 0;   // Of the blame.
    double actual = 0;  // These two are of the alarm's traced row in which they were furthest apart.
    double expected = 0;
    std::vector<double> actual_trace;
    std::vector<double> expected_trace;

    bool operator==(const Tag&) const = default;
    void store(Fields& field) {
      field(1, name)(2, share)(3, actual)(4, expected)(5, actual_trace)(6, expected_trace);
    }
  };

  Moment start{};             // Its row is the alarm's id.
  std::optional<Moment> end;  // The first row that is not in alarm.
  Moment peak{};
  double peak_score = 0;
  Kind kind = Kind::process;
  State state = State::active;
  std::vector<Tag> tags;  // The most to blame first.
  std::uint64_t trace_first_row = 0;
  std::vector<std::int64_t> trace_time_ns;  // One for each row of the traces, or none at all.
  std::uint64_t raised_row = 0;

  // An alarm is published twice: with the row that raises it, and with the row that ends it.
  std::uint64_t published_row() const { return end ? end->row : raised_row; }

  bool operator==(const Alarm&) const = default;
  void store(Fields& field) {
    field(1, start)(2, end)(3, peak)(4, peak_score)(5, kind)(6, state)(7, tags)(8, trace_first_row);
    field(9, trace_time_ns)(10, raised_row);
  }
};

inline std::string_view name_of(Alarm::Kind kind) {
  return Alarm::kind_names.at(static_cast<std::size_t>(kind));
}
inline std::string_view name_of(Alarm::State state) {
  return Alarm::state_names.at(static_cast<std::size_t>(state));
}

}  // namespace mife
