#include "core/methods/moments.h"

#include <algorithm>
#include <cmath>

namespace mife {
namespace {

constexpr double largest_value = 1e140;  // Its square, summed over any window, is still finite.

}  // namespace

void Moments::add(RowsView window, double decay) {
  // Sums are taken around the mean so far, or a tag's first value, so that an offset costs no digits.
  for (std::size_t tag = 0; tag < tags(); ++tag) {
    for (std::size_t row = 0; weight_[tag] == 0 && row < window.size(); ++row) {
      if (!std::isfinite(window.at(row, tag))) continue;
      mean_[tag] = std::clamp(window.at(row, tag), -largest_value, largest_value);
      break;
    }
  }
  std::vector<double> counts(tags());
  std::vector<double> sums(tags());
  std::vector<double> squares(tags());
  for (std::size_t row = 0; row < window.size(); ++row) {
    const auto values = window.row(row);
    for (std::size_t tag = 0; tag < values.size(); ++tag) {
      if (!std::isfinite(values[tag])) continue;
      const double offset = std::clamp(values[tag], -largest_value, largest_value) - mean_[tag];
      counts[tag] += 1;
      sums[tag] += offset;
      squares[tag] += offset * offset;
    }
  }
  for (std::size_t tag = 0; tag < tags(); ++tag) {
    const double kept = decay * weight_[tag];
    weight_[tag] = kept + counts[tag];
    if (counts[tag] == 0) continue;
    const double shift = sums[tag] / weight_[tag];
    variance_[tag] =
        std::max(0.0, (((kept * variance_[tag]) + squares[tag]) / weight_[tag]) - (shift * shift));
    mean_[tag] += shift;
  }
}

double Moments::deviation(std::size_t tag) const {
  return std::sqrt(variance_[tag]);
}

TagScale Moments::scale(std::size_t tag) const {
  if (!has_values(tag)) return {};
  if (variance_[tag] == 0) return TagScale::normal_scores({&mean_[tag], 1});
  return {.centre = mean_[tag], .gain = 1 / deviation(tag), .linear = true};
}

std::vector<TagScale> Moments::scales() const {
  std::vector<TagScale> scales(tags());
  for (std::size_t tag = 0; tag < tags(); ++tag) scales[tag] = scale(tag);
  return scales;
}

}  // namespace mife
