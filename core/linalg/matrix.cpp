#include "core/linalg/matrix.h"

#include <algorithm>
#include <cstring>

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
  if (rows.row_step == 1 && rows.rows > 0)
    return write_transposed(rows.transposed(), row(first).data(), stride_);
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

void write_transposed(MatrixView from, float* to, std::size_t step) {
  using Four [[gnu::vector_size(16)]] = float;
  const std::size_t whole_rows = from.rows / 4 * 4;
  const std::size_t whole_columns = from.columns / 4 * 4;
  // A cache line of each row at a time.
  for (std::size_t first = 0; first < whole_columns; first += group_size) {
    for (std::size_t row = 0; row < whole_rows; row += 4) {
      for (std::size_t column = first; column < std::min(whole_columns, first + group_size); column += 4) {
        const auto load = [&](std::size_t index) {
          Four four;
          std::memcpy(&four, from.data + ((row + index) * from.row_step) + column, sizeof four);
          return four;
        };
        const auto store = [&](std::size_t index, Four four) {
          std::memcpy(to + ((column + index) * step) + row, &four, sizeof four);
        };
        const Four upper_left = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
        const Four upper_right = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
        const Four lower_left = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
        const Four lower_right = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
        store(0, __builtin_shufflevector(upper_left, lower_left, 0, 1, 4, 5));
        store(1, __builtin_shufflevector(upper_left, lower_left, 2, 3, 6, 7));
        store(2, __builtin_shufflevector(upper_right, lower_right, 0, 1, 4, 5));
        store(3, __builtin_shufflevector(upper_right, lower_right, 2, 3, 6, 7));
      }
    }
  }
  for (std::size_t row = whole_columns == from.columns ? whole_rows : 0; row < from.rows; ++row) {
    for (std::size_t column = row < whole_rows ? whole_columns : 0; column < from.columns; ++column)
      to[(column * step) + row] = from(row, column);
  }
}

void mirror_lower_triangle(Matrix& matrix) {
  for (std::size_t first = 0; first < matrix.rows(); first += group_size) {
    const std::size_t end = std::min(matrix.rows(), first + group_size);
    write_transposed(matrix.slice(first, end - first).left(first), &matrix(0, first), matrix.stride());
    for (std::size_t row = first; row < end; ++row) {
      for (std::size_t column = first; column < row; ++column) matrix(column, row) = matrix(row, column);
    }
  }
}

void SymmetricMatrix::store(Fields& field) const {
  constexpr std::size_t largest = UINT16_MAX;
  std::size_t size = matrix.rows();
  field(1, size);
  Fields::require(size <= largest);
  if (field.is_loading()) matrix = Matrix(size, size);
  for (std::size_t row = 0; row < size; ++row) field(2, matrix.row(row).first(row + 1));
  if (field.is_loading()) mirror_lower_triangle(matrix);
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
