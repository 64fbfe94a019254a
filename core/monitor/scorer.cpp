#include "core/monitor/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg/product.h"

namespace mife {
namespace {

float weighted_excess(const ViewFigures& sizes, const MonitorLimits& limits, const ViewFigures& weights) {
  float sum = 0;
  for (std::size_t view = 0; view < view_count; ++view)
    sum += weights[view] * (sizes[view] - limits.usual[view]) / limits.reach[view];
  return sum / std::accumulate(weights.begin(), weights.end(), 0.0F);
}

float likeness(const Matrix& one, const Matrix& other) {
  const auto values = [](const Matrix& matrix) {
    return std::span(matrix.view().data, matrix.rows() * matrix.stride());
  };
  return std::transform_reduce(values(one).begin(), values(one).end(), values(other).begin(), 0.0F);
}

}  // namespace

Scorer::Scorer(const MonitorModel& model)
    : tracks_(Track::count, model.tags()), watched_(model.watched_tags()) {}

void Scorer::start_after(const BlockErrors& errors, const MonitorModel& model) {
  const std::size_t rows = errors.dynamic.rows();
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    for (std::size_t kind = 0; kind < 2; ++kind) {
      float sum = 0;
      float count = 1e-3;
      for (std::size_t row = 0; row < rows; ++row) {
        const float trust = errors.trust(row, tag);
        sum += trust * (kind == 0 ? errors.dynamic : errors.fixed)(row, tag);
        count += trust;
      }
      tracks_(Track::dynamic_baseline + kind, tag) = sum / count *
                                                     model.scales(Scale::dynamic_gain + kind, tag) *
                                                     model.scales(Scale::dynamic_persistence + kind, tag);
    }
  }
  for (std::size_t row = 0; row < rows; ++row) score(errors, row, model, Baselines::following);
}

void Scorer::jump_to(const BlockErrors& errors, const Matrix& scales) {
  for (std::size_t tag = 0; tag < tracks_.columns(); ++tag) {
    // The part of the static error that the lags had foreseen.
    const float level = (errors.fixed(0, tag) - errors.dynamic(0, tag)) * errors.trust(0, tag) *
                        scales(Scale::static_gain, tag) * scales(Scale::level_gain, tag);
    tracks_(Track::level_2, tag) = tracks_(Track::level_32, tag) =
        std::clamp(level, -furthest_level, furthest_level);
  }
}

Scorer::Sizes Scorer::measure(const BlockErrors& errors, std::size_t row, const Matrix& scales,
                              Baselines baselines) {
  constexpr float least_pace = 1e-3;
  constexpr float most_paces = 2000;
  held_rows_ = baselines == Baselines::held ? held_rows_ + 1 : 0;
  // A large upset needs no smoothing to be seen, and would linger in it long after its end.
  const double weight_8 = std::min(0.5, haste_ * haste_ / 8);
  const double weight_32 = std::min(0.5, haste_ * haste_ / 32);
  variance_8_ = ((1 - weight_8) * (1 - weight_8) * variance_8_) + (weight_8 * weight_8);
  variance_32_ = ((1 - weight_32) * (1 - weight_32) * variance_32_) + (weight_32 * weight_32);
  const bool moves = baselines != Baselines::fixed;
  const ViewSums sums = advance_views(errors, row, scales,
                                      {static_cast<float>(weight_8), static_cast<float>(weight_32),
                                       moves ? std::min(static_cast<float>(held_rows_ + 1), most_paces) : 0,
                                       moves ? least_pace : 0, held_rows_ == 0},
                                      tracks_);
  Sizes sizes{.sensor = sums.sensor};
  const auto tags = static_cast<double>(std::max<std::size_t>(watched_, 1));
  for (std::size_t view = 0; view < view_count; ++view) {
    const double noise = view < dynamic_8 ? 1 : view < dynamic_32 ? 15 * variance_8_ : 63 * variance_32_;
    sizes.views[view] = std::sqrt(sums.squares[view] / static_cast<float>(tags * noise));
  }
  return sizes;
}

float Scorer::fast_of(const ViewFigures& sizes, const MonitorLimits& limits) {
  return weighted_excess(sizes, limits, {1, 0, 0, 0, 1, 0, 0});
}

float Scorer::slow_of(const ViewFigures& sizes, const MonitorLimits& limits) {
  return weighted_excess(sizes, limits, {0, 1, 1, 1, 1, 1, 2});
}

float Scorer::score(const BlockErrors& errors, std::size_t row, const MonitorModel& model,
                    Baselines baselines) {
  constexpr double most_haste = 6;
  constexpr float least_likeness = 0.8;
  const Sizes sizes = measure(errors, row, model.scales, baselines);
  const MonitorLimits& limits = model.limits;
  const double overall =
      std::max(fast_of(sizes.views, limits) / limits.fast, slow_of(sizes.views, limits) / limits.slow);
  haste_ = std::max({1.0, overall, 0.9 * std::min(haste_, most_haste)});
  // The furthest of the tags is about half-way to its limit in any row.
  own_score_ = std::max(overall, (2 * sizes.sensor / limits.sensor) - 1);
  double lowest = own_score_;
  if (lowest <= known_upset_score || model.upsets.empty()) return static_cast<float>(lowest);
  const KnownUpset now = upset(model);
  for (const KnownUpset& known : model.upsets) {
    const double score = own_score_ * known_upset_score / known.score;
    if (score < lowest && likeness(now.pattern, known.pattern) > least_likeness) lowest = score;
  }
  return static_cast<float>(std::max<double>(lowest, known_upset_score));
}

KnownUpset Scorer::upset(const MonitorModel& model) const {
  KnownUpset upset{own_score_, Matrix(KnownUpset::views.size(), model.tags())};
  for (std::size_t row = 0; row < KnownUpset::views.size(); ++row) {
    const View view = KnownUpset::views[row];
    std::ranges::transform(tracks_.row(view), model.scales.row(Scale::view_gain + std::size_t{view}),
                           upset.pattern.row(row).begin(), std::multiplies());
  }
  upset.pattern.scale(1 / std::sqrt(likeness(upset.pattern, upset.pattern) + 1e-12F));
  return upset;
}

}  // namespace mife
