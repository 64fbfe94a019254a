// The exact mutual information of every pair of tags. Joint counts are kept only while they are measured, so
// a pair costs the four bytes of its result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/linalg/matrix.h"
#include "core/mi/binning.h"
#include "core/mi/measuring_kernel.h"
#include "core/support/parallel.h"

namespace mife {

// A table of any length, which is read a part and some tags at a time.
struct BinnedParts {
  static constexpr std::size_t rows_per_part = 4096;     // But for the last.
  static constexpr std::uint64_t most_rows = INT32_MAX;  // As the counts allow.

  std::uint64_t rows;
  std::size_t tags;
  std::size_t bins;
  std::function<BinnedRows(std::size_t part, TagRange tags)> read;  // The range begins a tile.
};

struct AllPairs {
  Measure measure;
  bool wants_shared_rows = false;
  Matrix matrix;
  Matrix shared_rows;  // Those in which both tags have a value. Only the upper triangle.

  // `advance` is told the share of the work that is done.
  void find(const BinnedParts& table, const Parallel& parallel,
            const std::function<void(double)>& advance = {});
  void find(const BinnedRows& rows, const Parallel& parallel = serial);
};

}  // namespace mife
