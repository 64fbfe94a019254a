#pragma once

#include "core/monitor/regression_fit.h"

namespace mife {

// The size, pace and persistence of each tag's unseen errors, and its usual unrest. The other scales are 0.
Matrix error_scales(const FoldedHistory& history, const FoldRegressions& regressions,
                    const Parallel& parallel);

float quantile_of(std::vector<float> values, double share);

// In standard values. No tag is expected more closely.
inline constexpr float least_error = 3e-3;

}  // namespace mife
