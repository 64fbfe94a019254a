#include "core/linalg/matrix.h"

#include <algorithm>

namespace mife {

Matrix::Matrix(MatrixView view) : Matrix(0, view.columns) {
  append_rows(view);
}

Matrix Matrix::identity(std::size_t size) {
  Matrix matrix(size, size);
  for (std::size_t i = 0; i < size; ++i) matrix(i, i) = 1;
  return matrix;
}

void Matrix::append_rows(MatrixView rows) {
  const std::size_t first = rows_;
  resize_rows(first + rows.rows);
  for (std::size_t r = 0; r < rows.rows; ++r) {
    const std::span<float> target = row(first + r);
    if (rows.column_step == 1) {
      std::copy_n(rows.data + (r * rows.row_step), columns_, target.begin());
    } else {
      for (std::size_t c = 0; c < columns_; ++c) target[c] = rows(r, c);
    }
  }
}

void Matrix::widen(std::size_t columns) {
  Matrix wider(rows_, columns);
  for (std::size_t r = 0; r < rows_; ++r) std::ranges::copy(row(r), wider.row(r).begin());
  *this = std::move(wider);
}

void Matrix::scale(float factor) {
  for (float& value : values_) value *= factor;
}

void Matrix::add(const Matrix& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus());
}

void Matrix::store(Fields& field) {
  std::size_t count = rows_;
  field(1, count)(2, columns_);
  if (field.is_loading()) *this = Matrix(0, columns_);
  for (std::size_t index = 0; index < count; ++index) {
    field.bytes(3, columns_ * sizeof(float), [&](std::size_t size) {
      Fields::require(size % sizeof(float) == 0 && size / sizeof(float) == columns_);
      if (field.is_loading()) resize_rows(index + 1);
      return row(index).data();
    });
    Fields::require(index < rows_);
  }
}

Matrix with_ones(const Matrix& matrix) {
  Matrix extended(matrix.rows(), matrix.columns() + 1);
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    extended(row, 0) = 1;
    std::ranges::copy(matrix.row(row), extended.row(row).begin() + 1);
  }
  return extended;
}

}  // namespace mife
