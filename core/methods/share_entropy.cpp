#include "core/methods/share_entropy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/rows/sorted_values.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/methods/share_entropy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

// The sum of s * log2(s) over s = x + y.
double sum_of_logs(const float* x, const float* y, std::size_t count) {
  constexpr hn::CappedTag<float, group_size> floats;
  constexpr std::size_t per_float_sum = 512;
  double total = 0;
  for (std::size_t first = 0; first < count; first += per_float_sum) {
    auto sum = hn::Zero(floats);
    for (std::size_t i = first; i < std::min(count, first + per_float_sum); i += hn::Lanes(floats)) {
      const auto s = hn::Add(hn::Load(floats, x + i), hn::Load(floats, y + i));
      sum = hn::MulAdd(s, fast_log2(s), sum);  // At 0 the logarithm comes out finite.
    }
    total += hn::GetLane(hn::SumOfLanes(floats, sum));
  }
  return total;
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(sum_of_logs);

namespace {

constexpr std::size_t tags_per_job = 64;

// Returns their sum.
double write_unit_values(const std::vector<double>& column, std::span<float> out) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : column) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value / 2);  // Halved, or the range could overflow.
    high = std::max(high, value / 2);
  }
  for (std::size_t row = 0; row < column.size() && high > low; ++row) {
    if (std::isfinite(column[row])) out[row] = static_cast<float>(((column[row] / 2) - low) / (high - low));
  }
  return std::accumulate(out.begin(), out.end(), 0.0);
}

}  // namespace

Matrix share_entropy_mi(RowsView window, const Parallel& parallel) {
  const std::size_t tags = window.tags;
  Matrix units(tags, window.size());
  std::vector<double> sums(tags);
  std::vector<double> entropies(tags);
  const auto joint_entropy = [&](std::size_t i, std::size_t j) {
    const double sum = sums[i] + sums[j];
    return std::log2(sum) -
           (HWY_DYNAMIC_DISPATCH(sum_of_logs)(&units(i, 0), &units(j, 0), units.stride()) / sum);
  };
  for (std::size_t tag = 0; tag < tags; ++tag) {
    sums[tag] = write_unit_values(column_of(window, tag), units.row(tag));
    if (sums[tag] > 0) entropies[tag] = joint_entropy(tag, tag);
  }
  Matrix matrix(tags, tags);
  parallel.for_each(divide_up(tags, tags_per_job), [&](std::size_t job) {
    const std::size_t first = job * tags_per_job;
    for (std::size_t j = first; j < tags; ++j) {
      for (std::size_t i = first; i <= j && i < first + tags_per_job; ++i) {
        if (sums[i] == 0 || sums[j] == 0) continue;
        matrix(i, j) = matrix(j, i) =
            static_cast<float>(std::max(0.0, entropies[i] + entropies[j] - joint_entropy(i, j)));
      }
    }
  });
  return matrix;
}

}  // namespace mife
#endif
