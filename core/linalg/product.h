#pragma once

#include <vector>

#include "core/linalg/matrix.h"
#include "core/support/parallel.h"

namespace mife {

// Each element is summed in one fixed order, so a row of the result depends on that row of `left`
// alone. BLAS makes no such promise, and vectors must not change with the size of a batch.
Matrix product(MatrixView left, MatrixView right, const Parallel& parallel = serial);

// Adds left * right to the top left corner of `sum`. `right` is whole rows of a Matrix, or a transpose.
void add_product(MatrixView left, MatrixView right, Matrix& sum, const Parallel& parallel = serial);

// product(rows.transposed(), rows), for a little over half the work.
Matrix gram_of(MatrixView rows);

std::vector<float> row_squares(const Matrix& matrix);
std::vector<float> column_squares(const Matrix& matrix);
double sum_of_squares(const Matrix& matrix);

}  // namespace mife
