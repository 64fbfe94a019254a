#pragma once

#include <cstddef>
#include <vector>

#include "core/selection/coded_table.h"

namespace mife {

// How a discrete variable with no missing values resembles itself some rows later.
//
// For each lag there is a symmetric matrix: the covariances of its values' indicators, each over the root
// of its share. At lag 0 the trace is the number of values that occur, less one. The lags are 0, 1, 2, 3,
// 4, 6, 9 and so on by halves, until the resemblance has gone. In shuffled rows there is only lag 0.
class Autocovariance {
 public:
  Autocovariance(const Variable& variable, std::size_t max_lags);

  // Of what is left when each class's own shares are taken off.
  Autocovariance(const Variable& variable, const Variable& classes, std::size_t max_lags);

  // All of these take a lag's place in that list.
  std::size_t lags() const { return traces_.size(); }
  double trace(std::size_t place) const { return traces_[place]; }
  double product(std::size_t one, std::size_t other) const { return products_[(one * lags()) + other]; }

  // How many lags, forward and back, this one stands for in a sum over all.
  static double weight(std::size_t place);

 private:
  std::vector<double> traces_;
  std::vector<double> products_;  // The trace of each two matrices' product.
};

}  // namespace mife
