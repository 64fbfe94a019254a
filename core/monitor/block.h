#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/monitor/monitor_model.h"
#include "core/rows/rows.h"
#include "core/support/parallel.h"

namespace mife {

// Consecutive rows as standard values, turned so that each tag's lie together. A missing value is the last
// one held.
struct Block {
  static constexpr std::size_t most_rows = 64;
  static constexpr std::size_t first = group_size;  // The first row's column. The lags come before it.

  std::size_t rows = 0;
  Matrix values;
  // Empty if none is held. Otherwise the variance of what a held value, here or in a lag, may be off by. It
  // is negative where the value itself is held.
  Matrix doubt;

  const float* series(std::size_t tag) const { return values.row(tag).data() + first; }
  bool has_doubt() const { return doubt.rows() > 0; }
  float doubt_of(std::size_t tag, std::size_t row) const { return has_doubt() ? doubt(tag, row) : 0; }
};

// Splits the tags of so many rows into whole groups, for as many threads as are worth waking.
void each_tag_range(std::size_t tags, std::size_t rows, const Parallel& parallel,
                    const std::function<void(TagRange)>& work);

// Makes blocks of rows that follow each other.
class BlockMaker {
 public:
  // The spans may be fewer than the rows' tags.
  void make(RowsView rows, std::span<const TagSpan> spans, Block& block, const Parallel& parallel = serial);

  // Of the last `count` rows, or as many as there are, with those before as their lags.
  void make_last(RowsView rows, std::size_t count, std::span<const TagSpan> spans, Block& block);

  // The next row does not follow the last.
  void break_off();

  void store(Fields& field) { field(1, values_)(2, doubt_); }

 private:
  void hold_gaps(std::size_t tag, const TagSpan& span, Block& block);

  std::vector<float> values_;  // Of each tag's lags, the oldest first.
  std::vector<float> doubt_;
};

Block block_ending(RowsView rows, std::span<const TagSpan> spans, std::size_t count = Block::most_rows);

}  // namespace mife
