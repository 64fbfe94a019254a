#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/support/parallel.h"

namespace mife {

using PointIndex = std::uint16_t;

// Each point's nearest points, found once, when first wanted, and good for every K up to the largest.
class Neighbours {
 public:
  Neighbours(const Matrix& points, std::size_t largest_k, const Parallel& parallel);

  // Many points at once cost less each.
  void find(std::span<const PointIndex> centres);
  bool knows(std::size_t centre) const { return !nearest_[centre].empty(); }

  // The centre and its k nearest.
  std::span<const PointIndex> of(std::size_t centre, std::size_t k) const {
    return std::span(nearest_[centre]).first(k + 1);
  }

 private:
  const Matrix& points_;
  Matrix columns_;
  std::vector<float> squares_;
  std::size_t largest_k_;
  const Parallel& parallel_;
  std::vector<std::vector<PointIndex>> nearest_;
};

}  // namespace mife
