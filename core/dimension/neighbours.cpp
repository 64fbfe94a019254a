#include "core/dimension/neighbours.h"

#include <algorithm>
#include <bit>

#include "core/linalg/product.h"
#include "core/support/vector_sort.h"

namespace mife {

Neighbours::Neighbours(const Matrix& points, std::size_t largest_k, const Parallel& parallel)
    : points_(points),
      columns_(points.transposed()),
      squares_(row_squares(points)),
      largest_k_(largest_k),
      parallel_(parallel),
      nearest_(points.rows()) {}

void Neighbours::find(std::span<const PointIndex> centres) {
  constexpr std::size_t per_job = 24;
  parallel_.for_each(divide_up(centres.size(), per_job), [&](std::size_t job) {
    const auto some = centres.subspan(job * per_job, std::min(per_job, centres.size() - (job * per_job)));
    Matrix chosen(0, points_.columns());
    for (const PointIndex centre : some) chosen.append_rows(points_.slice(centre, 1));
    const Matrix dots = product(chosen, columns_);
    std::vector<std::uint64_t> keys(points_.rows());
    for (std::size_t i = 0; i < some.size(); ++i) {
      // Positive floats sort as their bits do, so the index can ride in the low half.
      for (std::size_t point = 0; point < keys.size(); ++point) {
        const float square = std::max(1e-30F, squares_[some[i]] + squares_[point] - (2 * dots(i, point)));
        keys[point] = (std::uint64_t{std::bit_cast<std::uint32_t>(square)} << 32U) | point;
      }
      keys[some[i]] = some[i];
      vector_sort(keys);
      nearest_[some[i]].assign(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(largest_k_) + 1);
    }
  });
}

}  // namespace mife
