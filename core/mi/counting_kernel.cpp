#include "core/mi/counting_kernel.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/mi/counting_kernel.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void write_plane(const std::uint8_t* codes, std::size_t rows, std::size_t first_bin, std::uint8_t* out) {
  constexpr hn::CappedTag<std::uint8_t, tile_size> bytes;
  constexpr std::size_t rows_ahead = 96;
  for (std::size_t row = 0; row < rows; ++row, codes += tile_size, out += cache_line_bytes) {
    hwy::Prefetch(codes + (std::min(rows_ahead, rows - row) * tile_size));
    for (std::size_t lane = 0; lane < tile_size; lane += hn::Lanes(bytes)) {
      const auto code = hn::LoadU(bytes, codes + lane);
      for (std::size_t pair = 0; pair < bins_per_plane / 2; ++pair) {
        const auto is_even = hn::Eq(code, hn::Set(bytes, static_cast<std::uint8_t>(first_bin + (2 * pair))));
        const auto is_odd =
            hn::Eq(code, hn::Set(bytes, static_cast<std::uint8_t>(first_bin + (2 * pair) + 1)));
        hn::Store(
            hn::IfThenElse(is_even, hn::Set(bytes, 1), hn::IfThenElseZero(is_odd, hn::Set(bytes, 0x10))),
            bytes, out + (pair * tile_size) + lane);
      }
    }
  }
}

// Gives each slot a line of byte sums for the even bins, and one for the odd. It is one loop over all
// runs, since a loop for each bin would end where no branch predictor expects it.
HWY_INLINE void sum_runs(const RowPartition::Tag& tag, const std::uint8_t* plane, std::uint8_t* slots) {
  constexpr hn::CappedTag<std::uint8_t, cache_line_bytes> bytes;
  constexpr std::size_t lanes = hn::MaxLanes(bytes);
  constexpr std::size_t vectors = cache_line_bytes / lanes;
  using Line = std::array<hn::Vec<decltype(bytes)>, vectors>;
  Line even;
  Line odd;
  for (std::size_t v = 0; v < vectors; ++v) even[v] = odd[v] = hn::Zero(bytes);
  const std::uint32_t* offsets = tag.offsets.data();
  std::size_t last_slot = 0;
  for (const std::size_t slot : tag.slot_of_run) {
    Line packed;
    for (std::size_t v = 0; v < vectors; ++v) packed[v] = hn::Load(bytes, plane + offsets[0] + (v * lanes));
#pragma GCC unroll 7  // Unrolled in full, GCC loads all offsets first and runs out of registers.
    for (std::size_t i = 1; i < RowPartition::run_length; ++i) {
      for (std::size_t v = 0; v < vectors; ++v)
        packed[v] = hn::Add(packed[v], hn::Load(bytes, plane + offsets[i] + (v * lanes)));
    }
    offsets += RowPartition::run_length;
    const auto goes_on =
        hn::Set(bytes, static_cast<std::uint8_t>(slot - last_slot - 1));  // All ones or none.
    last_slot = slot;
    for (std::size_t v = 0; v < vectors; ++v) {
      even[v] = hn::Add(hn::And(even[v], goes_on), hn::And(packed[v], hn::Set(bytes, 0x0F)));
      odd[v] = hn::Add(hn::And(odd[v], goes_on), hn::ShiftRight<4>(packed[v]));
      hn::Store(even[v], bytes, slots + (2 * slot * cache_line_bytes) + (v * lanes));
      hn::Store(odd[v], bytes, slots + (((2 * slot) + 1) * cache_line_bytes) + (v * lanes));
    }
  }
}

void count_plane(const RowPartition::Tag& tag, const std::uint8_t* plane, std::uint8_t* slots,
                 std::uint16_t* cells, std::size_t row_size, bool adds) {
  constexpr hn::CappedTag<std::uint16_t, tile_size> words;
  constexpr hn::Rebind<std::uint8_t, decltype(words)> bytes;
  sum_runs(tag, plane, slots);
  std::size_t last_bin = max_bins;
  for (const std::size_t bin : tag.bin_of_slot) {
    for (std::size_t b = 0; b < bins_per_plane; ++b) {
      for (std::size_t lane = 0; lane < tile_size; lane += hn::Lanes(words)) {
        std::uint16_t* cell = cells + (bin * row_size) + (b * tile_size) + lane;
        const auto sum = hn::PromoteTo(
            words, hn::Load(bytes, slots + (b % 2 * cache_line_bytes) + (b / 2 * tile_size) + lane));
        hn::Store(adds || bin == last_bin ? hn::Add(sum, hn::Load(words, cell)) : sum, words, cell);
      }
    }
    last_bin = bin;
    slots += 2 * cache_line_bytes;
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(write_plane);
HWY_EXPORT(count_plane);

OneHotTile::OneHotTile(const BinnedRows& rows, std::size_t tile)
    : plane_bytes((rows.rows + 1) * cache_line_bytes),
      bytes(divide_up(rows.bins, bins_per_plane) * plane_bytes) {
  for (std::size_t bin = 0; bin < rows.bins; bin += bins_per_plane) {
    std::uint8_t* plane = &bytes[bin / bins_per_plane * plane_bytes];
    HWY_DYNAMIC_DISPATCH(write_plane)(rows.codes.data() + rows.place(0, tile * tile_size), rows.rows, bin,
                                      std::fill_n(plane, cache_line_bytes, 0));
  }
}

void TileCounts::count(const RowPartition& partition, std::size_t first, std::size_t count,
                       const OneHotTile& tile, bool adds) {
  for (std::size_t bin = 0; bin < bins_; bin += bins_per_plane) {
    for (std::size_t index = 0; index < count; ++index) {
      const RowPartition::Tag tag = partition.of(first + index);
      slots_.resize(std::max(slots_.size(), 2 * cache_line_bytes * tag.bin_of_slot.size()));
      HWY_DYNAMIC_DISPATCH(count_plane)(
          tag, &tile.bytes[bin / bins_per_plane * tile.plane_bytes], slots_.data(),
          &cells_[(index * bins_ * row_size_) + (bin * tile_size)], row_size_, adds);
    }
  }
}

}  // namespace mife
#endif
