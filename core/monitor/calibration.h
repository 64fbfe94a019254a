#pragma once

#include <cstdint>
#include <vector>

#include "core/monitor/regression_fit.h"

namespace mife {

struct Calibrated {
  MonitorModel model;
  std::vector<double> surprises;  // Of the history's entries.
};

// Every scale and limit comes from the errors of regressions that have not seen that time. The history stands
// for `rows` rows. If nobody has vouched for them, they may be too few to show how far the plant wanders.
Calibrated calibrate(const FoldedHistory& history, FoldRegressions regressions, std::uint64_t rows,
                     bool is_vouched, const Parallel& parallel);

// The same limits, once they stand for more rows.
MonitorLimits limits_after(const MonitorLimits& limits, std::uint64_t rows, bool is_vouched);

}  // namespace mife
