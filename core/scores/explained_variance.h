#pragma once

#include <vector>

#include "core/linalg/matrix.h"

namespace mife {

// Element k is the share of the scores' variance that the first k + 1 components give back by least
// squares. It is adjusted for the number of rows, so that a few rows do not flatter many components.
std::vector<double> explained_variance(const Matrix& scores, const Matrix& vectors);

}  // namespace mife
