#pragma once

#include <array>
#include <span>

#include "core/monitor/block.h"

namespace mife {

// One tag's standard values less the expected ones, for a block's rows.
struct TagErrors {
  using Series = std::array<float, Block::most_rows>;

  alignas(cache_line_bytes) Series dynamic;
  alignas(cache_line_bytes) Series fixed;  // The static error.
};

void find_errors(const Block& block, std::size_t tag, const Regression& regression,
                 std::span<const TagSpan> spans, TagErrors& errors);

// For a block with doubt: how much of each error counts, from 0 where the tag is missing to 1 where nothing
// that it is expected from is. The gains are the errors' own.
void find_trust(const Block& block, std::size_t tag, const Regression& regression, float dynamic_gain,
                float static_gain, std::span<float, Block::most_rows> trust);

// Every tag's, with a row for each of the block's. `trust` has no rows if the block has no doubt.
struct BlockErrors {
  Matrix dynamic;
  Matrix fixed;
  Matrix trust;

  float trust_in(std::size_t row, std::size_t tag) const { return trust.rows() > 0 ? trust(row, tag) : 1; }
  void find(const Block& block, const MonitorModel& model, std::span<const Regression> regressions);
};

}  // namespace mife
