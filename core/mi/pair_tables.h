#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/mi/binning.h"
#include "core/mi/pooling_kernel.h"
#include "core/support/parallel.h"

namespace mife {

// The pooled joint counts of every pair of tags, and the matrix that measures them.
//
// The tables lie in the order of the kernel's walk: tile by tile, then for every tag up to the tile's
// last, the groups of the tile that reach that tag. They hold shares of the whole weight instead of
// counts, so that no number of rows overflows them.
class PairTables {
 public:
  PairTables(std::size_t tags, std::size_t bins, Measure measure);

  static std::size_t bytes_needed(std::size_t tags, std::size_t bins);

  // counts = decay * counts + those of `rows`. Then measures every pair anew.
  void add(const BinnedRows& rows, double decay, const Parallel& parallel = serial);

  // Replaces the tables of `tags` with those of a sample that stands for all rows so far. The matrix
  // follows at the next `add`. The sample has at most `max_counted_rows` rows.
  void recount(std::span<const std::size_t> tags, const BinnedRows& sample,
               const Parallel& parallel = serial);

  // The new tags' tables are empty.
  void grow(std::size_t tags);

  const Matrix& matrix() const { return matrix_; }
  double weight() const { return weight_; }
  double count(std::size_t tag, std::size_t bin, std::size_t other_tag, std::size_t other_bin) const;

  void store(Fields& field);

 private:
  void add_pass(const BinnedRows& rows, double decay, const Parallel& parallel);
  float* table_of(std::size_t tag, std::size_t other) {
    return &tiles_[other / tile_size][place(tag, other)];
  }
  void mirror(std::size_t tile);
  const Parallel& if_wide(const Parallel& parallel) const;
  // Where the table of `tag` against `other` starts in the tile of `other`.
  std::size_t place(std::size_t tag, std::size_t other) const;

  std::size_t tags_ = 0;
  std::size_t bins_;
  Measure measure_;
  double weight_ = 0;
  std::vector<AlignedVector<float>> tiles_;
  Matrix matrix_;
};

}  // namespace mife
