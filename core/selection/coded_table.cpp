#include "core/selection/coded_table.h"

#include <algorithm>
#include <array>

#include "core/mi/counting_kernel.h"

namespace mife {
namespace {

constexpr std::size_t rows_per_chunk = 1024;

}  // namespace

void CodedTable::append(const BinnedRows& rows, std::span<const std::uint8_t> classes) {
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (classes[row] == no_bin) continue;
    const std::size_t place = label_.codes.size() % rows_per_chunk;
    if (place == 0) chunks_.emplace_back(rows_per_chunk, tags_, bins_);
    chunks_.back().copy_row(place, rows, row);
    label_.codes.push_back(classes[row]);
  }
}

Variable CodedTable::column(std::size_t tag) const {
  Variable column{std::vector<std::uint8_t>(chunks_.size() * rows_per_chunk), bins_};
  std::uint8_t* next = column.codes.data();
  for (const BinnedRows& chunk : chunks_) {
    const std::uint8_t* codes = &chunk.at(0, tag);
    for (std::size_t row = 0; row < rows_per_chunk; ++row) *next++ = codes[row * tile_size];
  }
  column.codes.resize(rows());
  return column;
}

std::vector<Contingency> CodedTable::tables_against(const Variable& variable) const {
  // The kernel takes no more values than the tags have bins, so more go through it in several passes.
  const std::size_t passes = divide_up(variable.values, bins_);
  std::vector<RowPartition> partitions;
  for (std::size_t first = 0; first < rows(); first += rows_per_chunk) {
    const auto codes = std::span(variable.codes).subspan(first, std::min(rows_per_chunk, rows() - first));
    for (std::size_t pass = 0; pass < passes; ++pass) partitions.emplace_back(codes, pass * bins_, bins_);
  }
  std::vector<Contingency> tables(tags_, Contingency(variable.values, bins_));
  parallel_.for_each(divide_up(tags_, tile_size), [&](std::size_t tile) {
    std::vector<std::array<std::uint32_t, tile_size>> sums(passes * bins_ * bins_);
    TileCounts counts(bins_);
    for (std::size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
      const OneHotTile one_hot(chunks_[chunk], tile);
      for (std::size_t value = 0; value < variable.values; ++value) {
        if (value % bins_ == 0) counts.count(partitions[(chunk * passes) + (value / bins_)], 0, 1, one_hot);
        for (std::size_t bin = 0; bin < bins_; ++bin) {
          auto& sum = sums[(value * bins_) + bin];
          std::transform(sum.begin(), sum.end(), counts.at(0, value % bins_, bin), sum.begin(), std::plus());
        }
      }
    }
    for (std::size_t tag = tile * tile_size; tag < std::min(tags_, (tile + 1) * tile_size); ++tag) {
      for (std::size_t cell = 0; cell < variable.values * bins_; ++cell)
        tables[tag].at(cell / bins_, cell % bins_) = sums[cell][tag % tile_size];
    }
  });
  return tables;
}

std::vector<double> CodedTable::entropies() const {
  std::vector<double> entropies;
  for (const Contingency& table : tables_against(label_)) {
    Contingency itself(bins_, bins_);
    const std::vector<double> counts = table.column_sums();
    for (std::size_t bin = 0; bin < bins_; ++bin)
      itself.at(bin, bin) = static_cast<std::uint64_t>(counts[bin]);
    entropies.push_back(itself.bits() * itself.total() / static_cast<double>(rows()));
  }
  return entropies;
}

std::vector<double> CodedTable::bits_against(const Variable& variable) const {
  std::vector<double> bits;
  for (const Contingency& table : tables_against(variable))
    bits.push_back(table.bits() * table.total() / static_cast<double>(rows()));
  return bits;
}

}  // namespace mife
