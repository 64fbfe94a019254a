#include "core/dimension/plateau.h"

#include <algorithm>
#include <vector>

namespace mife {
namespace {

constexpr double level_band = 0.3;
constexpr double level_share = 0.08;
constexpr double noise_rise = 3;

// The level stretch that starts at `first`.
Plateau stretch_from(std::span<const CurvePoint> curve, std::size_t first) {
  std::vector<double> values;
  for (const CurvePoint& point : curve.subspan(first)) {
    const double low = values.empty() ? point.dimension : std::min(values.front(), point.dimension);
    const double high = values.empty() ? point.dimension : std::max(values.back(), point.dimension);
    if (high - low > std::max(level_band, level_share * high)) break;
    values.insert(std::ranges::upper_bound(values, point.dimension), point.dimension);
  }
  return {(values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2, first,
          first + values.size() - 1};
}

}  // namespace

Plateau plateau_of(std::span<const CurvePoint> curve) {
  // A group of K rows cannot show a dimension anywhere near K.
  while (curve.size() > 1 && static_cast<double>(curve.back().k) < 2 * curve.back().dimension + 1) {
    curve = curve.first(curve.size() - 1);
  }
  Plateau best = stretch_from(curve, 0);
  for (std::size_t first = 1; first < curve.size(); ++first) {
    const Plateau next = stretch_from(curve, first);
    // Where a curve that had levelled off climbs steeply again, the groups have shrunk into the noise.
    if (best.last > best.first && next.dimension > noise_rise * best.dimension) break;
    if (next.last - next.first >= best.last - best.first) best = next;
  }
  return best;
}

}  // namespace mife
