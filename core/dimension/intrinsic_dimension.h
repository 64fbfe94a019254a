#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/dimension/dimension_method.h"
#include "core/dimension/plateau.h"
#include "core/rows/rows.h"
#include "core/support/parallel.h"
#include "core/support/too_few_rows.h"

namespace mife {

inline constexpr std::size_t max_dimension_rows = 8000;

struct IntrinsicDimension {
  double dimension = 0;
  std::vector<CurvePoint> curve;  // K from 30% of the rows down to 1%.
  Plateau plateau;
  std::size_t rows = 0;
  std::vector<std::string> notes;
};

// For at most `max_dimension_rows` rows. `progress` gets the share of the sweep that is done. Throws
// TooFewRows.
IntrinsicDimension intrinsic_dimension(RowsView rows, DimensionMethod method,
                                       const Parallel& parallel = serial,
                                       const std::function<void(double)>& progress = {});

}  // namespace mife
