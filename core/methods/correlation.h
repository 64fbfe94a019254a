#pragma once

#include "core/linalg/matrix.h"
#include "core/methods/moments.h"
#include "core/support/parallel.h"

namespace mife {

// Adds a window to the mean products of z-scores, restating the older rows in the scales that now hold.
// `weight` is the decayed number of rows with the window in. A missing value stands at its tag's mean.
void pool_correlation(Matrix& correlation, const Moments& before, const Moments& after, RowsView window,
                      double weight, const Parallel& parallel);

}  // namespace mife
