#pragma once

#include <cstddef>
#include <span>

#include "core/support/aligned_vector.h"
#include "core/support/fields.h"

namespace mife {

// Element (r, c) is data[r * row_step + c * column_step], so transposing a view is free.
struct MatrixView {
  const float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_step = 0;
  std::size_t column_step = 1;

  float operator()(std::size_t row, std::size_t column) const {
    return data[(row * row_step) + (column * column_step)];
  }
  MatrixView transposed() const { return {data, columns, rows, column_step, row_step}; }
  MatrixView slice(std::size_t first_row, std::size_t count) const {
    return {data + (first_row * row_step), count, columns, row_step, column_step};
  }
  MatrixView left(std::size_t count) const { return {data, rows, count, row_step, column_step}; }
};

// Row-major floats. Each row starts on a cache line and is padded with zeros to a whole group, so
// that vector code needs no special case for the last columns.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), stride_(round_up(columns, group_size)), values_(rows * stride_) {}
  explicit Matrix(MatrixView view);

  static Matrix identity(std::size_t size);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t stride() const { return stride_; }

  float& operator()(std::size_t row, std::size_t column) { return values_[(row * stride_) + column]; }
  float operator()(std::size_t row, std::size_t column) const { return values_[(row * stride_) + column]; }
  std::span<float> row(std::size_t index) { return {values_.data() + (index * stride_), columns_}; }
  std::span<const float> row(std::size_t index) const {
    return {values_.data() + (index * stride_), columns_};
  }

  MatrixView view() const { return {values_.data(), rows_, columns_, stride_}; }
  operator MatrixView() const { return view(); }  // NOLINT(google-explicit-constructor): as with std::span.
  MatrixView transposed() const { return view().transposed(); }
  MatrixView slice(std::size_t first_row, std::size_t count) const { return view().slice(first_row, count); }

  // Rows that are added are zero.
  void resize_rows(std::size_t rows) {
    rows_ = rows;
    values_.resize(rows * stride_);
  }
  void widen(std::size_t columns);  // With zeros.
  void append_rows(MatrixView rows);
  void scale(float factor);
  void add(const Matrix& other);

  bool operator==(const Matrix&) const = default;

  void store(Fields& field);

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
  AlignedVector<float> values_;
};

// Writes the view's columns as rows that are `step` apart. Its own rows must be contiguous.
void write_transposed(MatrixView from, float* to, std::size_t step);

void mirror_lower_triangle(Matrix& matrix);

// Stores a symmetric matrix by its lower triangle.
struct SymmetricMatrix {
  Matrix& matrix;

  void store(Fields& field) const;
};

// The same rows behind a column of ones, which gives a regression its intercept.
Matrix with_ones(const Matrix& matrix);

}  // namespace mife
