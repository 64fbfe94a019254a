#pragma once

#include <cstddef>
#include <vector>

#include "core/rows/rows.h"
#include "core/support/parallel.h"

namespace mife {

std::vector<double> column_of(RowsView rows, std::size_t tag);

// Drops the missing values and sorts the rest.
std::vector<double> sorted_values(std::vector<double> values);

// Gives each tag's `sorted_values`, on any of the threads.
using SortedColumnSink = std::function<void(std::size_t tag, std::span<const double> sorted)>;
void each_sorted_column(RowsView rows, const Parallel& parallel, const SortedColumnSink& take);

}  // namespace mife
