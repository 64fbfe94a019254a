// What the monitor knows of normal running. docs/alarms.md has the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/linalg/matrix.h"

namespace mife {

// A tag's standard value is (value - centre) * gain.
struct TagSpan {
  double centre = 0;
  double gain = 0;               // 0 for a tag that is not watched.
  std::array<float, 4> bends{};  // The ends of its lowest third and of its highest, as standard values.
  double step = 0;               // The RMS change from one row to the next.

  bool is_watched() const { return gain != 0; }
  bool operator==(const TagSpan&) const = default;
  void store(Fields& field) { field(1, centre)(2, gain)(3, bends)(4, step); }
};

// A tag's expected standard value: the static one from its partners now, and the dynamic one from the two
// rows before as well.
struct Regression {
  static constexpr std::size_t most_partners = 12;
  static constexpr std::size_t lags = 2;

  // The terms in their order: 1; each partner's value, lowest third and highest third; each partner's lags;
  // and the tag's own.
  static constexpr std::size_t now_term(std::size_t place) { return 1 + (3 * place); }
  static constexpr std::size_t static_terms = 1 + (3 * most_partners);
  static constexpr std::size_t lag_term(std::size_t place) { return static_terms + (lags * place); }
  static constexpr std::size_t dynamic_terms = static_terms + (lags * (most_partners + 1));

  std::vector<std::uint32_t> partners;
  std::array<float, static_terms> static_weights{};
  std::array<float, dynamic_terms> dynamic_weights{};

  // How far the static value follows a partner, on average over its thirds.
  float slope(std::size_t place) const {
    const float* const weights = &static_weights[now_term(place)];
    return weights[0] + ((weights[1] + weights[2]) / 3);
  }

  bool operator==(const Regression&) const = default;
  void store(Fields& field) { field(1, partners)(2, static_weights)(3, dynamic_weights); }
};

// The ways of looking at each tag's two errors: at once, and smoothed over about 8 and 32 rows. Unrest is the
// dynamic error's size, less its usual size.
enum View : std::uint8_t { dynamic_now, static_now, dynamic_8, static_8, unrest_8, dynamic_32, unrest_32 };
inline constexpr std::size_t view_count = 7;
using ViewFigures = std::array<float, view_count>;

// The rows of MonitorModel::scales.
struct Scale {
  enum : std::uint8_t {
    dynamic_gain,  // These two give the errors an RMS of 1. The rest are in those units.
    static_gain,
    dynamic_pace,  // How far an error's level wanders in a row,
    static_pace,
    dynamic_persistence,  // and what share of it lasts.
    static_persistence,
    usual_unrest,
    level_gain,  // These two give 1 at the limit for one sensor.
    step_gain,
    view_gain,
    count = view_gain + view_count
  };
};

struct MonitorLimits {
  ViewFigures usual{};  // Of each view's RMS over the tags,
  ViewFigures reach{};  // and from there to its 99th percentile.
  double fast = 1;
  double slow = 1;
  double sensor = 1;
  double wander = 0;       // From 0, if the tags' errors are like noise, to 1.
  std::uint64_t rows = 0;  // Of normal running, that they stand for.

  bool operator==(const MonitorLimits&) const = default;
  void store(Fields& field) { field(1, usual)(2, reach)(3, fast)(4, slow)(5, sensor)(6, wander)(7, rows); }
};

// What normal running has done to the errors at some time, such as at a change of mode.
struct KnownUpset {
  static constexpr std::array views{dynamic_8, static_8, unrest_8};

  double score = 1;
  Matrix pattern;  // A row for each of the views, with a length of 1 in all.

  bool operator==(const KnownUpset&) const = default;
  void store(Fields& field) { field(1, score)(2, pattern); }
};

struct MonitorModel {
  static constexpr std::size_t most_upsets = 64;

  std::vector<TagSpan> spans;
  std::vector<Regression> regressions;
  Matrix scales;
  MonitorLimits limits;
  std::vector<KnownUpset> upsets;

  std::size_t tags() const { return spans.size(); }
  std::size_t watched_tags() const;

  // Whether its parts fit each other, and its numbers are such that every score is finite.
  bool is_sound() const;

  // The same on other columns. A tag with no place is not watched, and counts as being at its centre.
  MonitorModel moved_to(std::span<const std::optional<std::size_t>> places) const;

  bool operator==(const MonitorModel&) const = default;
  void store(Fields& field);
};

}  // namespace mife
