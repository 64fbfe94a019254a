#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/mi/binning.h"
#include "core/selection/contingency.h"
#include "core/support/parallel.h"

namespace mife {

// A discrete variable: one value under `values` for each row, or `no_bin`.
struct Variable {
  std::vector<std::uint8_t> codes;
  std::size_t values = 0;
};

// Binned rows with their classes, at one byte a cell.
class CodedTable {
 public:
  CodedTable(std::size_t tags, std::size_t bins, std::size_t classes, const Parallel& parallel)
      : tags_(tags), bins_(bins), label_{.values = classes}, parallel_(parallel) {}

  void append(const BinnedRows& rows, std::span<const std::uint8_t> classes);

  std::size_t tags() const { return tags_; }
  std::size_t rows() const { return label_.codes.size(); }
  const Variable& label() const { return label_; }
  const Parallel& parallel() const { return parallel_; }
  Variable column(std::size_t tag) const;

  // The table of the variable (rows) against each tag (columns), by the counting kernel.
  std::vector<Contingency> tables_against(const Variable& variable) const;

  // Its MI with each tag. Rows that lack either count as no information, or a tag with a handful of
  // values would seem to tell everything.
  std::vector<double> bits_against(const Variable& variable) const;

  // Each tag's MI with itself, by the same measure.
  std::vector<double> entropies() const;

 private:
  std::size_t tags_;
  std::size_t bins_;
  std::vector<BinnedRows> chunks_;
  Variable label_;
  const Parallel& parallel_;
};

}  // namespace mife
