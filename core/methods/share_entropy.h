#pragma once

#include "core/linalg/matrix.h"
#include "core/rows/rows.h"
#include "core/support/parallel.h"

namespace mife {

// MIFE's mutual information of one window, in bits.
//
// Each tag is scaled to [0, 1]. Its entropy is that of the rows' shares x / sum(x), a pair's joint
// entropy is that of the shares of x + y, and I = max(0, H(x) + H(y) - H(x + y)). A missing value has no
// share.
Matrix share_entropy_mi(RowsView window, const Parallel& parallel = serial);

}  // namespace mife
