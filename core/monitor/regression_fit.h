#pragma once

#include <array>
#include <vector>

#include "core/monitor/folded_history.h"

namespace mife {

// Element f has not seen fold f, and the last has seen all.
using FoldRegressions = std::array<std::vector<Regression>, FoldedHistory::folds + 1>;

// What a tag's partners are chosen from: the tags with the largest entries in its row, of those that are
// there.
struct Partnering {
  const Matrix& dependence;
  std::vector<bool> is_absent;
};

FoldRegressions fit_regressions(const FoldedHistory& history, const Partnering& partnering,
                                const Parallel& parallel);

}  // namespace mife
