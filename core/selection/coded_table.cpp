#include "core/selection/coded_table.h"

#include <algorithm>
#include <array>

#include "core/mi/counting_kernel.h"

namespace mife {
namespace {

constexpr std::size_t rows_per_chunk = 2048;

// The kernel takes no more values than the tags have bins, so more go through it in several passes.
RowPartition partition_by(std::span<const std::uint8_t> codes, std::size_t first_value, std::size_t bins) {
  BinnedRows alone(codes.size(), 1, bins);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const bool in_pass = codes[row] != no_bin && codes[row] >= first_value && codes[row] < first_value + bins;
    if (in_pass) alone.at(row, 0) = static_cast<std::uint8_t>(codes[row] - first_value);
  }
  return {alone, std::array<std::size_t, 1>{0}};
}

}  // namespace

void CodedTable::append(const BinnedRows& rows, std::span<const std::uint8_t> classes) {
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (classes[row] == no_bin) continue;
    if (chunks_.empty() || chunks_.back().rows == rows_per_chunk) {
      chunks_.emplace_back(0, tags_, bins_).codes.reserve(rows_per_chunk * rows.stride());
    }
    const auto codes = std::span(rows.codes).subspan(row * rows.stride(), rows.stride());
    chunks_.back().codes.insert(chunks_.back().codes.end(), codes.begin(), codes.end());
    ++chunks_.back().rows;
    label_.codes.push_back(classes[row]);
  }
}

Variable CodedTable::column(std::size_t tag) const {
  Variable column{.values = bins_};
  column.codes.reserve(rows());
  for (const BinnedRows& chunk : chunks_) {
    for (std::size_t row = 0; row < chunk.rows; ++row) column.codes.push_back(chunk.at(row, tag));
  }
  return column;
}

std::vector<Contingency> CodedTable::tables_against(const Variable& variable) const {
  std::vector<Contingency> tables(tags_, Contingency(variable.values, bins_));
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    const BinnedRows& chunk = chunks_[index];
    std::vector<RowPartition> passes;
    for (std::size_t first = 0; first < variable.values; first += bins_) {
      passes.push_back(
          partition_by(std::span(variable.codes).subspan(index * rows_per_chunk, chunk.rows), first, bins_));
    }
    constexpr std::size_t tags_per_job = 16 * tile_size;
    parallel_.for_each(divide_up(tags_, tags_per_job), [&](std::size_t job) {
      TileCounts counts;
      for (std::size_t first = job * tags_per_job; first < std::min(tags_, (job + 1) * tags_per_job);
           first += tile_size) {
        const auto one_hot = one_hot_tile(chunk, first / tile_size);
        for (std::size_t value = 0; value < variable.values; ++value) {
          if (value % bins_ == 0) count_tile(passes[value / bins_], 0, one_hot, counts);
          for (std::size_t lane = 0; lane < std::min(tile_size, tags_ - first); ++lane) {
            for (std::size_t bin = 0; bin < bins_; ++bin)
              tables[first + lane].at(value, bin) += counts.cells[value % bins_][bin][lane];
          }
        }
      }
    });
  }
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
