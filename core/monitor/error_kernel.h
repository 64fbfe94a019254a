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

// How much of each error counts: 0 where the tag is missing, and less than 1 where what it is expected from
// is missing, or where it is expected far from its centre. The gains are the errors' own.
void find_trust(const Block& block, std::size_t tag, const Regression& regression, const TagErrors& errors,
                float dynamic_gain, float static_gain, TagErrors::Series& trust);

// Every tag's, with a row for each of the block's.
struct BlockErrors {
  Matrix dynamic;
  Matrix fixed;
  Matrix trust;

  void find(const Block& block, const MonitorModel& model, std::span<const Regression> regressions,
            const Parallel& parallel = serial);
};

}  // namespace mife
