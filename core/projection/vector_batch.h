#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/monitor/alarm.h"

namespace mife {

// Consecutive rows, all projected by one model.
struct VectorBatch {
  std::uint64_t first_row = 0;
  std::uint64_t model = 0;
  std::uint64_t epoch = 0;
  bool settled = false;
  bool frozen = false;
  std::size_t width = 0;
  std::vector<std::int64_t> time_ns;  // One per row, or none at all.
  std::vector<float> values;          // Row after row.
  std::vector<float> coverage;
  std::vector<float> residual;
  std::vector<float> score;            // One per row, 1 at the limit, or none at all.
  std::vector<std::uint8_t> in_alarm;  // As many as scores.
  std::vector<Alarm> alarms;           // Those that these rows raise or end, at most one to a row.
  std::vector<std::uint32_t> blamed;   // If asked for, the tag most to blame for each score. It is not sent.

  std::size_t size() const { return coverage.size(); }
  MatrixView view() const { return {values.data(), size(), width, width}; }
  bool operator==(const VectorBatch&) const = default;
};

inline double mean_of(std::span<const float> figures) {
  return std::accumulate(figures.begin(), figures.end(), 0.0) / static_cast<double>(figures.size());
}

}  // namespace mife
