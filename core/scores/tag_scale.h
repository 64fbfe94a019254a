#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/support/fields.h"

namespace mife {

inline constexpr std::size_t max_knots = 33;
inline constexpr float score_cap = 5;
inline constexpr float linear_score_cap = 1e4;  // Only to keep the output finite.

// No position lies further out than this, so a float holds it and the difference of two.
inline constexpr double position_cap = 1e30;

// Maps one tag's value to its normal score: linear between knots, logarithmic past them, and capped.
//
// Knots are positions, (value - centre) * gain. That step is taken in double, so a large offset or a
// tiny unit costs no precision. One unit of position is about one unit of score.
struct TagScale {
  double centre = 0;
  double gain = 0;
  std::vector<float> knots{0};
  std::vector<float> scores{0};
  bool linear = false;  // The score is the position itself, as for a z-score.

  // A constant tag scores 0 at its value and the cap anywhere else. One with no values scores 0.
  static TagScale normal_scores(std::span<const double> sorted);

  bool varies() const { return linear || knots.size() > 1; }
  bool operator==(const TagScale&) const = default;

  void store(Fields& field) { field(1, centre)(2, gain)(3, knots)(4, scores)(5, linear); }
};

struct NewScale {
  std::size_t tag;
  TagScale scale;
};

}  // namespace mife
