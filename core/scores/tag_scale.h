#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/mi/tag_bins.h"
#include "core/support/fields.h"

namespace mife {

inline constexpr std::size_t max_knots = 33;
inline constexpr float score_cap = 5;
inline constexpr float linear_score_cap = 1e4;  // Only to keep the output finite.

// No position lies further out than this, so a float holds it and the difference of two.
inline constexpr double position_cap = 1e30;

// Maps one tag's value to its score: linear between knots, logarithmic past them, and capped.
//
// Knots are positions, (value - centre) * gain. That step is taken in double, so a large offset or a
// tiny unit costs no precision. One unit of position is about one unit of score.
struct TagScale {
  double centre = 0;
  double gain = 0;
  std::vector<float> knots{0};
  std::vector<float> scores{0};
  bool linear = false;  // The score is the position itself, as for a z-score.

  // Empty, or the lowest sound position, the lowest and the highest score, and the highest sound position.
  // A value that is not sound is wild, and scores 1 beyond the limit.
  std::vector<float> limits;

  // Straight over the usual range and as far again, or normal scores where the upper tail is over `long_tail`
  // times as long as the lower.
  static TagScale robust(std::span<const double> sorted, double long_tail);

  // A constant tag scores 0 at its value and the cap anywhere else. One with no values scores 0.
  static TagScale normal_scores(std::span<const double> sorted);

  float lowest_score() const { return !limits.empty() ? limits[1] : linear ? -linear_score_cap : -score_cap; }
  float highest_score() const { return !limits.empty() ? limits[2] : linear ? linear_score_cap : score_cap; }
  bool has_many_values() const {
    return linear ? limits.empty() || limits[3] < static_cast<float>(position_cap) : knots.size() > max_bins;
  }
  bool varies() const { return linear || knots.size() > 1; }
  // About how far apart the two would put the same value, in scores. Infinite if they are not of one kind.
  double distance_to(const TagScale& other) const;
  bool operator==(const TagScale&) const = default;

  void store(Fields& field) { field(1, centre)(2, gain)(3, knots)(4, scores)(5, linear)(6, limits); }
};

}  // namespace mife
