// Joint counts of one tag against a tile of 32 tags, by row partition.
//
// The tile's rows are stored one-hot, as [row][pair of bins][tag] with two bins to a byte. The row
// numbers are sorted by the one tag's bin. Adding up the tile's rows over those in bin a then gives
// row a of all 32 tables, in a few vector additions per row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/mi/binning.h"
#include "core/support/aligned_vector.h"

namespace mife {

// The most rows that one pass may count, since the counts have 16 bits.
inline constexpr std::size_t max_counted_rows = 65'535;

// Rows that are added before a four-bit sum could overflow.
inline constexpr std::size_t run_length = 15;

// Element [a][b][lane]: rows with the one tag in bin a and the tile's tag `lane` in bin b.
struct alignas(cache_line_bytes) TileCounts {
  std::array<std::array<std::array<std::uint16_t, tile_size>, max_bins>, max_bins> cells;
};

constexpr std::size_t one_hot_row_bytes(std::size_t bins) {
  return round_up(divide_up(bins, 2) * tile_size, cache_line_bytes);
}

// One tile's rows, after a row of zeros.
ScratchVector<std::uint8_t> one_hot_tile(const BinnedRows& rows, std::size_t tile);

// For some tags, where each bin's rows lie in a one-hot tile.
class RowPartition {
 public:
  RowPartition(const BinnedRows& rows, std::span<const std::size_t> tags);

  // Of a single column, whose values from `first_value` on stand for the bins. Other rows are left out.
  RowPartition(std::span<const std::uint8_t> column, std::size_t first_value, std::size_t bins);

  // Byte offsets, filled up to whole runs with that of the row of zeros. `index` is a place in `tags`.
  std::span<const std::uint32_t> offsets(std::size_t index, std::size_t bin) const {
    const std::size_t segment = (index * bins_) + bin;
    return {offsets_.data() + starts_[segment], starts_[segment + 1] - starts_[segment]};
  }
  std::size_t bins() const { return bins_; }

 private:
  std::size_t bins_;
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> offsets_;
};

void count_tile(const RowPartition& partition, std::size_t index, std::span<const std::uint8_t> one_hot,
                TileCounts& counts);

}  // namespace mife
