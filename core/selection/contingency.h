#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace mife {

// Counts of rows by two discrete variables.
class Contingency {
 public:
  Contingency(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), cells_(rows * columns) {}

  // Of two variables' codes, none of which is missing.
  static Contingency of(std::span<const std::uint8_t> row_codes, std::size_t rows,
                        std::span<const std::uint8_t> column_codes, std::size_t columns);

  std::uint64_t& at(std::size_t row, std::size_t column) { return cells_[(row * columns_) + column]; }
  std::uint64_t at(std::size_t row, std::size_t column) const { return cells_[(row * columns_) + column]; }

  std::vector<double> row_sums() const;
  std::vector<double> column_sums() const;
  double total() const;

  double bits() const;
  double freedom() const;

  // By a G-test that errs once in 1,000 selections among this many tags.
  bool shows_dependence(std::size_t tags) const;

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::vector<std::uint64_t> cells_;
};

}  // namespace mife
