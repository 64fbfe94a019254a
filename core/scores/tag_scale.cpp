#include "core/scores/tag_scale.h"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/mi/tag_bins.h"

namespace mife {
namespace {

constexpr double largest_gain = std::numeric_limits<double>::max();

double normal_score(std::span<const double> sorted, double value) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const auto [first, last] = std::ranges::equal_range(sorted, value);
  const auto twice_rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
  return std::numbers::sqrt2 *
         boost::math::erf_inv((twice_rank / static_cast<double>(sorted.size())) - 1, InDouble());
}

// Evenly spaced in score, from -2.8 to 2.8.
std::array<double, max_knots> knot_probabilities() {
  constexpr double outer_score = 2.8;
  std::array<double, max_knots> probabilities{};
  for (std::size_t i = 0; i < max_knots; ++i) {
    const double score = outer_score * ((2 * static_cast<double>(i) / (max_knots - 1)) - 1);
    probabilities[i] = std::erfc(-score / std::numbers::sqrt2) / 2;
  }
  return probabilities;
}

std::vector<double> knot_values(std::span<const double> sorted) {
  std::vector<double> values = distinct_values(sorted, max_bins + 1);
  if (values.size() <= max_bins) return values;
  static const auto probabilities = knot_probabilities();
  values.clear();
  for (const double probability : probabilities) {
    values.push_back(sorted[std::lround(probability * static_cast<double>(sorted.size() - 1))]);
  }
  if (values.front() == values.back()) values = {sorted.front(), values.front(), sorted.back()};
  return distinct_values(values, max_knots);
}

}  // namespace

double TagScale::distance_to(const TagScale& other) const {
  if (*this == other) return 0;
  const bool has_other_levels = !has_many_values() && knots.size() != other.knots.size();
  if (linear != other.linear || has_many_values() != other.has_many_values() || has_other_levels || gain == 0)
    return HUGE_VAL;
  return std::max(std::abs(other.centre - centre) * gain, std::abs((other.gain / gain) - 1));
}

TagScale TagScale::normal_scores(std::span<const double> sorted) {
  if (sorted.empty()) return {};
  TagScale scale{.centre = sorted[sorted.size() / 2], .gain = largest_gain};
  const std::vector<double> values = knot_values(sorted);
  if (values.size() == 1) return scale;

  // The unit comes from the inner knots, because in a small sample an outer one can be a spike.
  const std::size_t outer = values.size() < 4 ? 0 : std::max<std::size_t>(1, values.size() / 8);
  const double low = values[outer];
  const double high = values[values.size() - 1 - outer];
  const double half_span = (high / 2) - (low / 2);  // The whole could overflow.
  scale.gain =
      std::min(largest_gain, (normal_score(sorted, high) - normal_score(sorted, low)) / 2 / half_span);

  scale.knots.clear();
  scale.scores.clear();
  for (const double value : values) {
    const auto knot =
        static_cast<float>(std::clamp((value - scale.centre) * scale.gain, -position_cap, position_cap));
    if (!scale.knots.empty() && knot - scale.knots.back() < 1 / position_cap) continue;
    scale.knots.push_back(knot);
    scale.scores.push_back(static_cast<float>(normal_score(sorted, value)));
  }
  return scale;
}

TagScale TagScale::robust(std::span<const double> sorted, double long_tail) {
  constexpr float sound_ranges = 4;
  constexpr double far_ranges = 10;
  if (sorted.empty()) return {};
  const auto outer = static_cast<std::size_t>(std::lround(0.01 * static_cast<double>(sorted.size() - 1)));
  const double low = sorted[outer];
  const double median = sorted[sorted.size() / 2];
  const double high = sorted[sorted.size() - 1 - outer];
  const double range = high - low;
  if (!std::isnormal(range)) return normal_scores(sorted);
  // Dropouts, or stops, that are too many for the 1% quantile would flatten all other values.
  const double core_low = sorted[sorted.size() / 20];
  const double core = sorted[sorted.size() - 1 - (sorted.size() / 20)] - core_low;
  if (core > 0 && core_low - low > far_ranges * core) return normal_scores(sorted);
  // The states of a switch or a mode are never wild, however rare.
  const bool has_few_values = distinct_values(sorted, max_bins + 1).size() <= max_bins;
  if (high - median > long_tail * (median - low) && !has_few_values) {
    TagScale scale = normal_scores(sorted);
    const double lowest = (low - (sound_ranges * range) - scale.centre) * scale.gain;
    scale.limits = {static_cast<float>(std::max(lowest, -position_cap)), -score_cap, score_cap, position_cap};
    return scale;
  }

  double sum = 0;
  double squares = 0;
  for (const double value : sorted) {
    const double share = (std::clamp(value, low, high) - median) / range;
    sum += share;
    squares += share * share;
  }
  const double mean = sum / static_cast<double>(sorted.size());
  const double deviation = std::sqrt((squares / static_cast<double>(sorted.size())) - (mean * mean));
  TagScale scale{.centre = median + (mean * range),
                 .gain = std::min(largest_gain, 1 / deviation / range),
                 .linear = true};
  const auto first = static_cast<float>((low - scale.centre) * scale.gain);
  const auto span = static_cast<float>(range * scale.gain);
  scale.limits = {first - (sound_ranges * span), first - span, first + (2 * span),
                  first + ((1 + sound_ranges) * span)};
  if (!has_few_values) return scale;
  scale.limits.front() = -position_cap;
  scale.limits.back() = position_cap;
  return scale;
}

}  // namespace mife
