#include "core/linalg/product.h"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

constexpr std::size_t lanes = hn::MaxLanes(floats);

// One block of the result, held in registers while the whole depth passes.
template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void add_block(MatrixView left, const float* right, std::size_t right_stride, float* sum,
                          std::size_t sum_stride) {
  std::array<hn::Vec<Floats>, Rows * Vectors> block;
#pragma GCC unroll 32
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    block[i] = hn::Load(floats, sum + (i / Vectors * sum_stride) + (i % Vectors * lanes));
  }
  for (std::size_t depth = 0; depth < left.columns; ++depth, right += right_stride) {
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      block[i] = hn::MulAdd(hn::Set(floats, left(i / Vectors, depth)),
                            hn::Load(floats, right + (i % Vectors * lanes)), block[i]);
    }
  }
#pragma GCC unroll 32
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    hn::Store(block[i], floats, sum + (i / Vectors * sum_stride) + (i % Vectors * lanes));
  }
}

template <std::size_t Rows, std::size_t Vectors>
void add_panel(MatrixView left, const float* right, std::size_t right_stride, float* sum,
               std::size_t sum_stride) {
  std::size_t row = 0;
  for (; row + Rows <= left.rows; row += Rows) {
    add_block<Rows, Vectors>(left.slice(row, Rows), right, right_stride, sum + (row * sum_stride),
                             sum_stride);
  }
  if constexpr (Rows > 1) {
    if (row == left.rows) return;
    add_panel<Rows / 2, Vectors>(left.slice(row, left.rows - row), right, right_stride,
                                 sum + (row * sum_stride), sum_stride);
  }
}

void add_columns(MatrixView left, MatrixView right, float* sum, std::size_t sum_stride, std::size_t begin,
                 std::size_t end) {
  constexpr bool has_32_registers = lanes == 16;
  // A short depth keeps a panel of `right` in the first cache. One row reads it only once, and is
  // better served by reading it in the order in which it lies.
  const std::size_t depth_step = left.rows == 1 ? 8 : 64;
  for (std::size_t depth = 0; depth < left.columns; depth += depth_step) {
    const MatrixView part =
        left.transposed().slice(depth, std::min(depth_step, left.columns - depth)).transposed();
    for (std::size_t column = begin; column < end;) {
      const float* panel = right.data + (depth * right.row_step) + column;
      if (has_32_registers && column + (4 * lanes) <= end) {
        add_panel<4, 4>(part, panel, right.row_step, sum + column, sum_stride);
        column += 4 * lanes;
      } else if (column + (2 * lanes) <= end) {
        add_panel<6, 2>(part, panel, right.row_step, sum + column, sum_stride);
        column += 2 * lanes;
      } else {
        add_panel<8, 1>(part, panel, right.row_step, sum + column, sum_stride);
        column += lanes;
      }
    }
  }
}

std::size_t gram_panel() {
  return std::max(2 * lanes, group_size);
}

void sum_row_squares(const Matrix& matrix, float* sums) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    auto sum = hn::Zero(floats);
    for (std::size_t column = 0; column < matrix.stride(); column += lanes) {
      const auto value = hn::Load(floats, matrix.row(row).data() + column);
      sum = hn::MulAdd(value, value, sum);
    }
    sums[row] = hn::GetLane(hn::SumOfLanes(floats, sum));
  }
}

void sum_column_squares(const Matrix& matrix, float* sums) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t column = 0; column < matrix.stride(); column += lanes) {
      const auto value = hn::Load(floats, matrix.row(row).data() + column);
      hn::StoreU(hn::MulAdd(value, value, hn::LoadU(floats, sums + column)), floats, sums + column);
    }
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(add_columns);
HWY_EXPORT(gram_panel);
HWY_EXPORT(sum_row_squares);
HWY_EXPORT(sum_column_squares);

Matrix product(MatrixView left, MatrixView right, const Parallel& parallel) {
  Matrix result(left.rows, right.columns);
  add_product(left, right, result, parallel);
  return result;
}

void add_product(MatrixView left, MatrixView right, Matrix& sum, const Parallel& parallel) {
  if (left.rows == 0 || right.columns == 0) return;
  const std::size_t columns = round_up(right.columns, group_size);
  Matrix padded;
  if (right.column_step != 1 || right.row_step != columns) {
    padded = Matrix(right);
    right = padded;
  }
  // A job is a tile of the result. Its rows stay in the second cache while the depth passes.
  constexpr std::size_t job_columns = 256;
  constexpr std::size_t job_rows = 96;
  const std::size_t across = divide_up(columns, job_columns);
  const std::size_t jobs = across * divide_up(left.rows, job_rows);
  constexpr std::size_t least_threaded_terms = 4'000'000;
  const bool is_large = left.rows * left.columns * columns >= least_threaded_terms;
  (is_large ? parallel : serial).for_each(jobs, [&](std::size_t job) {
    const std::size_t row = job / across * job_rows;
    const std::size_t column = job % across * job_columns;
    HWY_DYNAMIC_DISPATCH(add_columns)(left.slice(row, std::min(job_rows, left.rows - row)), right,
                                      &sum(row, 0), sum.stride(), column,
                                      std::min(columns, column + job_columns));
  });
}

Matrix gram_of(MatrixView rows) {
  constexpr std::size_t depth_step = 64;  // So that all panels find the rows in the first cache.
  Matrix gram(rows.columns, rows.columns);
  const std::size_t panel = HWY_DYNAMIC_DISPATCH(gram_panel)();
  for (std::size_t depth = 0; depth < rows.rows; depth += depth_step) {
    const MatrixView part = rows.slice(depth, std::min(depth_step, rows.rows - depth));
    for (std::size_t column = 0; column < rows.columns; column += panel) {
      HWY_DYNAMIC_DISPATCH(add_columns)(part.transposed().slice(column, rows.columns - column), part,
                                        &gram(column, 0), gram.stride(), column,
                                        std::min(gram.stride(), column + panel));
    }
  }
  mirror_lower_triangle(gram);
  return gram;
}

std::vector<float> row_squares(const Matrix& matrix) {
  std::vector<float> sums(matrix.rows());
  HWY_DYNAMIC_DISPATCH(sum_row_squares)(matrix, sums.data());
  return sums;
}

std::vector<float> column_squares(const Matrix& matrix) {
  std::vector<float> sums(matrix.stride());
  HWY_DYNAMIC_DISPATCH(sum_column_squares)(matrix, sums.data());
  sums.resize(matrix.columns());
  return sums;
}

double sum_of_squares(const Matrix& matrix) {
  const std::vector<float> squares = row_squares(matrix);
  return std::accumulate(squares.begin(), squares.end(), 0.0);
}

}  // namespace mife
#endif
