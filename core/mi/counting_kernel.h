// Joint counts of some tags against a tile of 32 tags, by row partition.
//
// The tile's rows are stored one-hot, with two bins to a byte. The row numbers are sorted by one tag's
// bin. Adding up the tile's rows over those in bin a then gives row a of all 32 tables, at one vector
// addition per row and four bins.
//
// Four bins of a row fill a cache line, and those of all rows make a plane. A usual window's plane fits
// the first cache, so several tags are counted against one plane before the next is taken up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/mi/binning.h"
#include "core/support/aligned_vector.h"

namespace mife {

// The most rows that one pass may count, since the counts have 16 bits.
inline constexpr std::size_t max_counted_rows = 65'535;

inline constexpr std::size_t bins_per_plane = 4;

// [plane][row][pair of bins][tag]. Each plane starts with a row of zeros.
struct OneHotTile {
  std::size_t plane_bytes;
  ScratchVector<std::uint8_t> bytes;

  OneHotTile(const BinnedRows& rows, std::size_t tile);
};

// For some tags, where each bin's rows lie in a plane.
class RowPartition {
 public:
  // Rows that are added before a four-bit sum could overflow, and runs before an eight-bit sum could.
  static constexpr std::size_t run_length = 15;
  static constexpr std::size_t runs_per_slot = 17;

  // One tag's rows, in runs that are filled up with the row of zeros. A slot is some runs of one bin.
  struct Tag {
    std::span<const std::uint32_t> offsets;
    std::span<const std::uint16_t> slot_of_run;
    std::span<const std::uint8_t> bin_of_slot;  // Every bin has one, in order.
  };

  RowPartition(const BinnedRows& rows, std::span<const std::size_t> tags);

  // Of a single column, whose values from `first_value` on stand for the bins. Other rows are left out.
  RowPartition(std::span<const std::uint8_t> column, std::size_t first_value, std::size_t bins);

  // `index` is a place among the tags given.
  Tag of(std::size_t index) const;
  std::size_t bins() const { return bins_; }

 private:
  struct Start {
    std::size_t run = 0;
    std::size_t slot = 0;
  };

  // Adds one tag, and writes where each bin's offsets start.
  void lay_out(std::span<const std::uint32_t> rows_per_bin, std::uint32_t* starts);

  std::size_t bins_;
  std::vector<Start> starts_{1};
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint16_t> slot_of_run_;
  std::vector<std::uint8_t> bin_of_slot_;
};

// The tables of a few tags against a tile.
class TileCounts {
 public:
  static constexpr std::size_t max_tags = 16;

  explicit TileCounts(std::size_t bins)
      : bins_(bins),
        row_size_(round_up(bins, bins_per_plane) * tile_size),
        cells_(max_tags * bins * row_size_) {}

  // Counts the partition's tags [first, first + count). If it `adds`, these are more rows of the last tags.
  void count(const RowPartition& partition, std::size_t first, std::size_t count, const OneHotTile& tile,
             bool adds = false);

  std::size_t cells_per_tag() const { return bins_ * row_size_; }

  // By lane: the rows with one of those tags in bin a, and the tile's tag in bin b.
  const std::uint16_t* at(std::size_t tag, std::size_t a, std::size_t b) const {
    return &cells_[(((tag * bins_) + a) * row_size_) + (b * tile_size)];
  }

 private:
  std::size_t bins_;
  std::size_t row_size_;
  ScratchVector<std::uint16_t> cells_;
  ScratchVector<std::uint8_t> slots_;
};

}  // namespace mife
