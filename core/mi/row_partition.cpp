#include <algorithm>
#include <array>

#include "core/mi/counting_kernel.h"

namespace mife {
namespace {

constexpr std::uint32_t offset_of(std::size_t row) {
  return static_cast<std::uint32_t>((row + 1) * cache_line_bytes);
}

}  // namespace

RowPartition::RowPartition(const BinnedRows& rows, std::span<const std::size_t> tags) : bins_(rows.bins) {
  const std::vector<std::uint32_t> counts = count_bins(rows);
  std::vector<std::uint32_t> next(tags.size() * bins_);
  slot_of_run_.reserve(tags.size() * ((rows.rows / run_length) + bins_));
  for (std::size_t index = 0; index < tags.size(); ++index)
    lay_out(std::span(counts).subspan(tags[index] * bins_, bins_), &next[index * bins_]);
  offsets_.resize((slot_of_run_.size() * run_length) + 1);

  // Several tags advance together, so that a tag's next row does not wait for the store of its last.
  // Missing values all go to one spare place, which saves a branch that could not be predicted.
  constexpr std::size_t together = 8;
  const auto spare = static_cast<std::uint32_t>(offsets_.size() - 1);
  std::uint32_t* const offsets = offsets_.data();
  for (std::size_t first = 0; first < tags.size(); first += together) {
    const std::size_t count = std::min(together, tags.size() - first);
    std::array<std::array<std::uint32_t, 2 * max_bins>, together> places{};
    std::array<const std::uint8_t*, together> columns{};
    for (std::size_t i = 0; i < count; ++i) {
      places[i].fill(spare);
      std::copy_n(&next[(first + i) * bins_], bins_, places[i].begin());
      columns[i] = &rows.at(0, tags[first + i]);
    }
    for (std::size_t row = 0; row < rows.rows; ++row) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint8_t code = columns[i][row * tile_size];
        std::uint32_t& place = places[i][code % (2 * max_bins)];
        const std::uint32_t at = place;
        place = at + (code != no_bin ? 1 : 0);
        offsets[at] = offset_of(row);
      }
    }
  }
}

RowPartition::RowPartition(std::span<const std::uint8_t> column, std::size_t first_value, std::size_t bins)
    : bins_(bins) {
  std::array<std::uint32_t, no_bin + max_bins> next{};
  for (const std::uint8_t value : column) ++next[value];
  next[no_bin] = 0;
  lay_out(std::span(next).subspan(first_value, bins), &next[first_value]);
  offsets_.resize(slot_of_run_.size() * run_length);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column[row] != no_bin && column[row] - first_value < bins)
      offsets_[next[column[row]]++] = offset_of(row);
  }
}

void RowPartition::lay_out(std::span<const std::uint32_t> rows_per_bin, std::uint32_t* starts) {
  for (std::size_t bin = 0; bin < bins_; ++bin) {
    const std::size_t runs = std::max<std::size_t>(1, divide_up(rows_per_bin[bin], run_length));
    starts[bin] = slot_of_run_.size() * run_length;
    for (std::size_t run = 0; run < runs; ++run) {
      if (run % runs_per_slot == 0) bin_of_slot_.push_back(bin);
      slot_of_run_.push_back(bin_of_slot_.size() - 1 - starts_.back().slot);
    }
  }
  starts_.push_back({slot_of_run_.size(), bin_of_slot_.size()});
}

RowPartition::Tag RowPartition::of(std::size_t index) const {
  const Start start = starts_[index];
  const std::size_t runs = starts_[index + 1].run - start.run;
  return {std::span(offsets_).subspan(start.run * run_length, runs * run_length),
          std::span(slot_of_run_).subspan(start.run, runs),
          std::span(bin_of_slot_).subspan(start.slot, starts_[index + 1].slot - start.slot)};
}

}  // namespace mife
