#pragma once

#include <vector>

#include "core/monitor/scorer.h"

namespace mife {

// Which tags the errors of a row point to.
struct Blame {
  std::vector<float> shares;  // They add up to 1, or are all 0.
  std::size_t tag = 0;        // With the largest.
  bool is_one_sensor = false;

  static Blame of(const MonitorModel& model, const Scorer& scorer, const Block& block, std::size_t row);
};

}  // namespace mife
