#pragma once

#include <span>
#include <string>

#include "core/selection/coded_table.h"
#include "core/selection/selection.h"
#include "core/selection/slowness.h"

namespace mife {

struct RedundancyLimits {
  double least_relevance;  // Both in bits.
  double tolerance;
};

// Keeps the tags with I(F;C) over `least_relevance`. Then, weakest first and among equals the later
// column first, drops F from the set S if I(F;C | S without F) is within `tolerance` of zero.
Selection select_by_redundancy(const CodedTable& table, std::span<const std::string> names,
                               RedundancyLimits limits, RowOrder order = {});

}  // namespace mife
