#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/mi/tag_bins.h"
#include "core/rows/rows.h"
#include "core/support/aligned_vector.h"
#include "core/support/parallel.h"

namespace mife {

// The counting kernel takes this many tags at a time.
inline constexpr std::size_t tile_size = 32;

// The code of a missing value. It is in no bin, so only its own pairs go uncounted.
inline constexpr std::uint8_t no_bin = 255;

// Bin numbers, as [tile][row][tag in the tile]. The last tile is filled up with `no_bin`.
struct BinnedRows {
  std::size_t rows = 0;
  std::size_t tags = 0;
  std::size_t bins = 0;
  std::vector<std::uint8_t> codes;

  BinnedRows(std::size_t row_count, std::size_t tag_count, std::size_t bin_count)
      : rows(row_count), tags(tag_count), bins(bin_count), codes(rows * round_up(tags, tile_size), no_bin) {}

  std::uint8_t& at(std::size_t row, std::size_t tag) { return codes[place(row, tag)]; }
  const std::uint8_t& at(std::size_t row, std::size_t tag) const { return codes[place(row, tag)]; }
  std::size_t place(std::size_t row, std::size_t tag) const {
    return (((tag / tile_size * rows) + row) * tile_size) + (tag % tile_size);
  }

  void copy_row(std::size_t row, const BinnedRows& from, std::size_t from_row) {
    for (std::size_t tag = 0; tag < tags; tag += tile_size)
      std::copy_n(&from.at(from_row, tag), tile_size, &at(row, tag));
  }

  // The range is of whole tiles, or ends with the last tag.
  BinnedRows slice(std::size_t first_row, std::size_t count, TagRange range) const {
    BinnedRows part(count, range.size(), bins);
    for (std::size_t tag = 0; tag < part.tags; tag += tile_size)
      std::copy_n(&at(first_row, range.begin + tag), count * tile_size, &part.at(0, tag));
    return part;
  }
};

// The rows in each bin of each tag: element [tag * bins + bin].
std::vector<std::uint32_t> count_bins(const BinnedRows& rows);

// The bins of all tags, laid out to code whole rows at once.
class Binning {
 public:
  Binning(std::size_t tags, std::size_t bins);

  static Binning fit(RowsView rows, std::size_t bins, const Parallel& parallel = serial);

  void set(std::size_t tag, TagBins bins);
  const TagBins& of(std::size_t tag) const { return tags_[tag]; }
  std::size_t bins() const { return bins_; }

  BinnedRows encode(RowsView rows, const Parallel& parallel = serial) const;

 private:
  std::size_t bins_;
  std::vector<TagBins> tags_;
  std::vector<double> edges_;  // [edge][tag], filled up with infinity.
};

}  // namespace mife
