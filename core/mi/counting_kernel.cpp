#include "core/mi/counting_kernel.h"

#include <algorithm>
#include <numeric>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/mi/counting_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <std::size_t RowBytes>
void write_one_hot_rows(const std::uint8_t* codes, std::size_t rows, std::uint8_t* out) {
  constexpr hn::CappedTag<std::uint8_t, tile_size> bytes;
  for (std::size_t row = 0; row < rows; ++row, codes += tile_size, out += RowBytes) {
    for (std::size_t lane = 0; lane < tile_size; lane += hn::Lanes(bytes)) {
      const auto code = hn::LoadU(bytes, codes + lane);
      for (std::size_t pair = 0; pair < RowBytes / tile_size; ++pair) {
        const auto is_even = hn::Eq(code, hn::Set(bytes, static_cast<std::uint8_t>(2 * pair)));
        const auto is_odd = hn::Eq(code, hn::Set(bytes, static_cast<std::uint8_t>((2 * pair) + 1)));
        hn::Store(
            hn::IfThenElse(is_even, hn::Set(bytes, 1), hn::IfThenElseZero(is_odd, hn::Set(bytes, 0x10))),
            bytes, out + (pair * tile_size) + lane);
      }
    }
  }
}

void write_one_hot(const BinnedRows& rows, std::size_t tile, std::uint8_t* out) {
  constexpr std::array by_lines{write_one_hot_rows<64>, write_one_hot_rows<128>, write_one_hot_rows<192>,
                                write_one_hot_rows<256>};
  by_lines[(one_hot_row_bytes(rows.bins) / cache_line_bytes) - 1](
      rows.codes.data() + rows.place(0, tile * tile_size), rows.rows, out);
}

// Sums up to 255 rows into bytes: the even bins go to sums[0, RowBytes), and the odd ones after them.
template <std::size_t RowBytes>
HWY_INLINE void sum_rows(std::span<const std::uint32_t> offsets, const std::uint8_t* one_hot,
                         std::uint8_t* sums) {
  constexpr hn::CappedTag<std::uint8_t, cache_line_bytes> bytes;
  constexpr std::size_t lanes = hn::MaxLanes(bytes);
  constexpr std::size_t vectors = std::gcd(RowBytes / lanes, std::size_t{4});  // What the registers hold.
  using Sums = std::array<hn::Vec<decltype(bytes)>, vectors>;
  for (std::size_t part = 0; part < RowBytes; part += vectors * lanes) {
    Sums even;
    Sums odd;
    for (std::size_t v = 0; v < vectors; ++v) even[v] = odd[v] = hn::Zero(bytes);
    for (std::size_t run = 0; run < offsets.size(); run += run_length) {
      Sums packed;
      for (std::size_t v = 0; v < vectors; ++v) packed[v] = hn::Zero(bytes);
#pragma GCC unroll 15
      for (std::size_t i = 0; i < run_length; ++i) {
        const std::uint8_t* row = one_hot + part + offsets[run + i];
        for (std::size_t v = 0; v < vectors; ++v) {
          packed[v] = hn::Add(packed[v], hn::Load(bytes, row + (v * lanes)));
        }
      }
      for (std::size_t v = 0; v < vectors; ++v) {
        even[v] = hn::Add(even[v], hn::And(packed[v], hn::Set(bytes, 0x0F)));
        odd[v] = hn::Add(odd[v], hn::ShiftRight<4>(packed[v]));
      }
    }
    for (std::size_t v = 0; v < vectors; ++v) {
      hn::Store(even[v], bytes, sums + part + (v * lanes));
      hn::Store(odd[v], bytes, sums + RowBytes + part + (v * lanes));
    }
  }
}

template <std::size_t RowBytes>
void count_bins_of(const RowPartition& partition, std::size_t index, const std::uint8_t* one_hot,
                   TileCounts& counts) {
  constexpr hn::CappedTag<std::uint16_t, tile_size> words;
  constexpr hn::Rebind<std::uint8_t, decltype(words)> bytes;
  constexpr std::size_t rows_per_byte = 255;
  alignas(cache_line_bytes) std::array<std::uint8_t, 2 * RowBytes> sums;
  for (std::size_t a = 0; a < partition.bins(); ++a) {
    const auto offsets = partition.offsets(index, a);
    for (std::size_t done = 0; done == 0 || done < offsets.size(); done += rows_per_byte) {
      sum_rows<RowBytes>(offsets.subspan(done, std::min(rows_per_byte, offsets.size() - done)), one_hot,
                         sums.data());
      for (std::size_t b = 0; b < 2 * RowBytes / tile_size; ++b) {
        for (std::size_t lane = 0; lane < tile_size; lane += hn::Lanes(words)) {
          std::uint16_t* cell = &counts.cells[a][b][lane];
          const std::uint8_t* sum = &sums[(b % 2 * RowBytes) + (b / 2 * tile_size) + lane];
          const auto added = hn::PromoteTo(words, hn::Load(bytes, sum));
          hn::Store(done == 0 ? added : hn::Add(added, hn::Load(words, cell)), words, cell);
        }
      }
    }
  }
}

void count_any_bins(const RowPartition& partition, std::size_t index, const std::uint8_t* one_hot,
                    TileCounts& counts) {
  constexpr std::array by_lines{count_bins_of<64>, count_bins_of<128>, count_bins_of<192>,
                                count_bins_of<256>};
  by_lines[(one_hot_row_bytes(partition.bins()) / cache_line_bytes) - 1](partition, index, one_hot, counts);
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(write_one_hot);
HWY_EXPORT(count_any_bins);

ScratchVector<std::uint8_t> one_hot_tile(const BinnedRows& rows, std::size_t tile) {
  const std::size_t row_bytes = one_hot_row_bytes(rows.bins);
  ScratchVector<std::uint8_t> one_hot((rows.rows + 1) * row_bytes);
  std::fill_n(one_hot.begin(), row_bytes, 0);
  HWY_DYNAMIC_DISPATCH(write_one_hot)(rows, tile, one_hot.data() + row_bytes);
  return one_hot;
}

RowPartition::RowPartition(const BinnedRows& rows, std::span<const std::size_t> tags) : bins_(rows.bins) {
  const std::vector<std::uint32_t> counts = count_bins(rows);
  starts_.push_back(0);
  for (const std::size_t tag : tags) {
    for (std::size_t bin = 0; bin < bins_; ++bin) {
      starts_.push_back(starts_.back() + round_up(counts[(tag * bins_) + bin], run_length));
    }
  }
  offsets_.resize(starts_.back());

  // Several tags advance together, so that a tag's next row does not wait for the store of its last.
  constexpr std::size_t together = 8;
  const std::size_t row_bytes = one_hot_row_bytes(bins_);
  for (std::size_t first = 0; first < tags.size(); first += together) {
    const std::size_t count = std::min(together, tags.size() - first);
    std::array<std::array<std::uint32_t*, max_bins>, together> next{};
    for (std::size_t i = 0; i < count * bins_; ++i) {
      next[i / bins_][i % bins_] = offsets_.data() + starts_[(first * bins_) + i];
    }
    std::array<const std::uint8_t*, together> columns{};
    for (std::size_t i = 0; i < count; ++i) columns[i] = &rows.at(0, tags[first + i]);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const auto offset = static_cast<std::uint32_t>((row + 1) * row_bytes);
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint8_t code = columns[i][row * tile_size];
        if (code != no_bin) *next[i][code]++ = offset;
      }
    }
  }
}

RowPartition::RowPartition(std::span<const std::uint8_t> column, std::size_t first_value, std::size_t bins)
    : bins_(bins), starts_{0} {
  std::array<std::uint32_t, no_bin + max_bins> next{};
  for (const std::uint8_t value : column) ++next[value];
  next[no_bin] = 0;
  for (std::size_t value = first_value; value < first_value + bins; ++value) {
    const std::size_t rows = std::exchange(next[value], starts_.back());
    starts_.push_back(starts_.back() + round_up(rows, run_length));
  }
  offsets_.resize(starts_.back());
  const std::size_t row_bytes = one_hot_row_bytes(bins);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column[row] != no_bin && column[row] - first_value < bins)
      offsets_[next[column[row]]++] = (row + 1) * row_bytes;
  }
}

void count_tile(const RowPartition& partition, std::size_t index, std::span<const std::uint8_t> one_hot,
                TileCounts& counts) {
  HWY_DYNAMIC_DISPATCH(count_any_bins)(partition, index, one_hot.data(), counts);
}

}  // namespace mife
#endif
