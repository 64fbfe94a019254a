#include "core/mi/dependence_map.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mife {
namespace {

// Every method's matrix has its own unit, which the diagonal gives.
class Strengths {
 public:
  explicit Strengths(const Matrix& matrix) : matrix_(matrix), scales_(matrix.rows()), row_(matrix.rows()) {
    for (std::size_t tag = 0; tag < matrix.rows(); ++tag)
      scales_[tag] = matrix(tag, tag) > 0 ? 1 / std::sqrt(matrix(tag, tag)) : 0;
  }

  const std::vector<float>& of(std::size_t tag) {
    const auto entries = matrix_.row(tag);
    const float scale = scales_[tag];
    for (std::size_t other = 0; other < row_.size(); ++other)
      row_[other] = std::min(1.0F, std::abs(entries[other]) * scales_[other] * scale);
    return row_;
  }

 private:
  const Matrix& matrix_;
  std::vector<float> scales_;
  std::vector<float> row_;
};

// Each next tag is the one most tied to those placed last, so a group is used up before another begins.
std::vector<std::size_t> grouped_order(Strengths& strengths, std::size_t tags) {
  constexpr float memory = 0.9F;
  constexpr float least_tie = 1e-9F;  // Keeps slow subnormal numbers away.
  std::vector<float> ties(tags);
  std::vector<std::size_t> order(tags);
  for (std::size_t& next : order) {
    next = std::ranges::max_element(ties) - ties.begin();
    ties[next] = -INFINITY;
    const std::vector<float>& row = strengths.of(next);
    for (std::size_t tag = 0; tag < tags; ++tag) ties[tag] = (memory * ties[tag]) + row[tag] + least_tie;
  }
  return order;
}

}  // namespace

DependenceMap DependenceMap::of(const Matrix& matrix, std::size_t most_cells) {
  const std::size_t tags = matrix.rows();
  const std::size_t size = std::min(tags, most_cells);
  const auto start = [&](std::size_t cell) { return cell * tags / size; };
  Strengths strengths(matrix);
  DependenceMap map{grouped_order(strengths, tags), Matrix(size, size)};
  for (std::size_t i = 0; i < size; ++i) {
    std::vector<float> sums(tags);
    for (std::size_t place = start(i); place < start(i + 1); ++place)
      std::ranges::transform(sums, strengths.of(map.order[place]), sums.begin(), std::plus());
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t place = start(j); place < start(j + 1); ++place)
        map.cells(i, j) += sums[map.order[place]];
      map.cells(i, j) /= static_cast<float>((start(i + 1) - start(i)) * (start(j + 1) - start(j)));
    }
  }
  return map;
}

}  // namespace mife
