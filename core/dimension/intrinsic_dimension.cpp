#include "core/dimension/intrinsic_dimension.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dimension/neighbours.h"
#include "core/dimension/points.h"
#include "core/linalg/dense.h"
#include "core/linalg/product.h"
#include "core/support/random.h"

namespace mife {
namespace {

using Group = std::vector<PointIndex>;

constexpr std::size_t least_rows = 20;
constexpr std::size_t least_k = 3;
constexpr float eigenvalue_threshold = 0.05F;
constexpr double least_free_share = 0.6;

// LPCA decomposes a matrix per row and K. Past this many tags it takes a sample of the rows as centres.
constexpr std::size_t lpca_wide_tags = 64;
constexpr std::size_t lpca_wide_centres = 400;

std::vector<std::size_t> sweep(std::size_t rows) {
  std::vector<std::size_t> ks;
  for (const double percent : {30.0, 25.0, 20.0, 15.0, 12.0, 10.0, 8.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.5, 1.0}) {
    const std::size_t k =
        std::max<std::size_t>(least_k, std::lround(percent / 100 * static_cast<double>(rows)));
    if (ks.empty() || k < ks.back()) ks.push_back(k);
  }
  return ks;
}

std::size_t dimension_of(const Matrix& points, std::span<const PointIndex> group) {
  Matrix rows(group.size(), points.columns());
  for (std::size_t i = 0; i < group.size(); ++i) std::ranges::copy(points.row(group[i]), rows.row(i).begin());
  Matrix ones(1, group.size());
  std::ranges::fill(ones.row(0), 1.0F);
  Matrix negated_mean = product(ones, rows);
  negated_mean.scale(-1 / static_cast<float>(group.size()));
  add_product(ones.transposed(), negated_mean, rows);
  // Both Gram matrices have the same eigenvalues, zeros aside.
  const Matrix gram =
      rows.rows() < rows.columns() ? product(rows, rows.transposed()) : product(rows.transposed(), rows);
  const std::vector<float> values = symmetric_eigenvalues(gram);
  return std::ranges::count_if(values, [&](float value) { return value > eigenvalue_threshold * values[0]; });
}

// Each row that is still free, in order, claims what is free of its neighbourhood, if that is enough.
std::vector<Group> divide_into_regions(Neighbours& neighbours, std::size_t rows, std::size_t k) {
  constexpr std::size_t look_ahead = 48;
  std::vector<Group> regions;
  std::vector<char> is_free(rows, 1);
  const double least = least_free_share * static_cast<double>(k);
  std::size_t free_rows = rows;
  for (std::size_t centre = 0; centre < rows && static_cast<double>(free_rows) >= least; ++centre) {
    if (is_free[centre] == 0) continue;
    Group upcoming;
    for (std::size_t row = centre; !neighbours.knows(centre) && row < rows && upcoming.size() < look_ahead;
         ++row) {
      if (is_free[row] != 0 && !neighbours.knows(row)) upcoming.push_back(row);
    }
    neighbours.find(upcoming);
    Group region;
    std::ranges::copy_if(neighbours.of(centre, k), std::back_inserter(region),
                         [&](PointIndex row) { return is_free[row] != 0; });
    if (static_cast<double>(region.size()) < least) continue;
    for (const PointIndex row : region) is_free[row] = 0;
    free_rows -= region.size();
    regions.push_back(std::move(region));
  }
  return regions;
}

CurvePoint mean_dimension(const Matrix& points, std::size_t k,
                          const std::vector<std::span<const PointIndex>>& groups, const Parallel& parallel) {
  std::vector<std::size_t> dimensions(groups.size());
  parallel.for_each(groups.size(),
                    [&](std::size_t group) { dimensions[group] = dimension_of(points, groups[group]); });
  return {k, std::accumulate(dimensions.begin(), dimensions.end(), 0.0) / static_cast<double>(groups.size()),
          groups.size()};
}

}  // namespace

IntrinsicDimension intrinsic_dimension(RowsView rows, DimensionMethod method, const Parallel& parallel,
                                       const std::function<void(double)>& progress) {
  if (rows.size() > max_dimension_rows) throw std::invalid_argument("too many rows: take a sample first");
  const Points points = points_of(rows);
  IntrinsicDimension result{.rows = points.rows.rows(), .notes = points.notes};
  if (result.rows < least_rows) {
    throw TooFewRows(fmt::format("too few rows. It has {} that differ, and this needs at least {}",
                                 result.rows, least_rows));
  }
  const std::vector<std::size_t> ks = sweep(result.rows);
  Neighbours neighbours(points.rows, ks.front(), parallel);
  Group centres;
  if (method == DimensionMethod::lpca) {
    const std::size_t most = points.rows.columns() > lpca_wide_tags ? lpca_wide_centres : result.rows;
    for (const std::size_t row : Random(0).choose(most, result.rows)) centres.push_back(row);
    if (most < result.rows)
      result.notes.push_back(fmt::format("the neighbourhoods are those of a seeded sample of {} rows", most));
    neighbours.find(centres);
  }
  for (const std::size_t k : ks) {
    std::vector<Group> regions;
    if (method == DimensionMethod::adlpca) regions = divide_into_regions(neighbours, result.rows, k);
    std::vector<std::span<const PointIndex>> groups(regions.begin(), regions.end());
    for (const PointIndex centre : centres) groups.push_back(neighbours.of(centre, k));
    result.curve.push_back(mean_dimension(points.rows, k, groups, parallel));
    if (progress) progress(static_cast<double>(result.curve.size()) / static_cast<double>(ks.size()));
  }
  result.plateau = plateau_of(result.curve);
  result.dimension = result.plateau.dimension;
  return result;
}

}  // namespace mife
