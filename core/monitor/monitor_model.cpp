#include "core/monitor/monitor_model.h"

#include <algorithm>
#include <cmath>

namespace mife {
namespace {

bool are_within(std::span<const float> values, float least, float most) {
  return std::ranges::all_of(values, [=](float value) { return value >= least && value <= most; });
}

bool is_within(const Matrix& matrix, std::size_t rows, std::size_t columns, float least, float most) {
  if (matrix.rows() != rows || matrix.columns() != columns) return false;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!are_within(matrix.row(row), least, most)) return false;
  }
  return true;
}

Matrix with_columns_at(const Matrix& matrix, std::span<const std::optional<std::size_t>> places,
                       std::size_t columns) {
  Matrix moved(matrix.rows(), columns);
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t tag = 0; tag < matrix.columns(); ++tag) {
      if (const auto place = places[tag]) moved(row, *place) = matrix(row, tag);
    }
  }
  return moved;
}

}  // namespace

std::size_t MonitorModel::watched_tags() const {
  return std::ranges::count_if(spans, &TagSpan::is_watched);
}

bool MonitorModel::is_sound() const {
  constexpr float most = 1e6;
  constexpr float least = 1e-6;
  const auto is_sound_span = [](const TagSpan& span) {
    return std::isfinite(span.centre) && std::isfinite(span.gain) && are_within(span.bends, -most, most) &&
           span.step >= 0 && span.step <= most;
  };
  const auto is_sound_regression = [this](const Regression& regression) {
    return regression.partners.size() <= Regression::most_partners &&
           std::ranges::all_of(regression.partners, [this](std::size_t tag) { return tag < tags(); }) &&
           are_within(regression.static_weights, -most, most) &&
           are_within(regression.dynamic_weights, -most, most);
  };
  const auto is_sound_upset = [this](const KnownUpset& upset) {
    return upset.score >= least && is_within(upset.pattern, KnownUpset::views.size(), tags(), -2, 2);
  };
  return regressions.size() == tags() && std::ranges::all_of(spans, is_sound_span) &&
         std::ranges::all_of(regressions, is_sound_regression) &&
         is_within(scales, Scale::count, tags(), 0, most) && are_within(limits.usual, 0, most) &&
         are_within(limits.reach, least, most) && limits.fast >= least && limits.slow >= least &&
         limits.sensor >= least && upsets.size() <= most_upsets &&
         std::ranges::all_of(upsets, is_sound_upset);
}

MonitorModel MonitorModel::moved_to(std::span<const std::optional<std::size_t>> places) const {
  places = places.first(tags());
  std::size_t columns = 0;
  for (const auto& place : places) columns = std::max(columns, place ? *place + 1 : 0);
  MonitorModel moved{std::vector<TagSpan>(columns), std::vector<Regression>(columns),
                     with_columns_at(scales, places, columns), limits};
  for (std::size_t tag = 0; tag < tags(); ++tag) {
    const auto place = places[tag];
    if (!place) continue;
    moved.spans[*place] = spans[tag];
    Regression& regression = moved.regressions[*place] = regressions[tag];
    for (std::size_t index = 0; index < regression.partners.size(); ++index) {
      const auto partner = places[regression.partners[index]];
      regression.partners[index] = partner.value_or(*place);
      if (partner) continue;
      std::fill_n(&regression.static_weights[Regression::now_term(index)], 3, 0);
      std::fill_n(&regression.dynamic_weights[Regression::now_term(index)], 3, 0);
      std::fill_n(&regression.dynamic_weights[Regression::lag_term(index)], Regression::lags, 0);
    }
  }
  for (const KnownUpset& upset : upsets)
    moved.upsets.push_back({upset.score, with_columns_at(upset.pattern, places, columns)});
  return moved;
}

void MonitorModel::store(Fields& field) {
  field(1, spans)(2, regressions)(3, scales)(4, limits)(5, upsets);
  Fields::require(!field.is_loading() || is_sound());
}

}  // namespace mife
