#pragma once

#include <span>

#include "core/monitor/error_kernel.h"

namespace mife {

// The rows of the matrix that follows each tag's errors. The views come first.
struct Track {
  enum : std::uint8_t {
    dynamic_baseline = view_count,  // The level that an error has wandered to,
    static_baseline,
    dynamic_anchor,  // and where that was in the last quiet row.
    static_anchor,
    level_2,  // The static error, in units of the limit for one sensor.
    level_32,
    hard_8,  // The static error, not softened.
    count
  };
};

inline constexpr float furthest_level = 8;  // So that a spike is soon over.

struct ViewStep {
  float weight_8;  // Of this row in the smoothed views.
  float weight_32;
  float paces;  // The baselines stay within this many of their paces, and `slack` more, of their anchors.
  float slack;
  bool is_quiet;  // The anchors first move to the baselines.
};

struct ViewSums {
  ViewFigures squares;  // Over the tags, each by its own gain.
  float sensor;         // The furthest that one tag is out.
};

ViewSums advance_views(const BlockErrors& errors, std::size_t row, const Matrix& scales, const ViewStep& step,
                       Matrix& tracks);

// 3 asinh(error / 3), so that one wild tag does not hide all else. A whole number of groups.
void soften(std::span<float> errors);

}  // namespace mife
