#pragma once

#include <cstddef>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

std::vector<double> column_of(RowsView rows, std::size_t tag);

// Drops the missing values and sorts the rest.
std::vector<double> sorted_values(std::vector<double> values);

}  // namespace mife
