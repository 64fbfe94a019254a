#pragma once

#include <cstddef>
#include <span>

namespace mife {

struct CurvePoint {
  std::size_t k = 0;
  double dimension = 0;
  std::size_t groups = 0;
};

struct Plateau {
  double dimension = 0;
  std::size_t first = 0;  // Places in the curve.
  std::size_t last = 0;
};

// The value on which a curve settles, given from the largest K down: the median of its longest level
// stretch. Large neighbourhoods see curvature, and small ones see noise or run out of rows.
Plateau plateau_of(std::span<const CurvePoint> curve);

}  // namespace mife
