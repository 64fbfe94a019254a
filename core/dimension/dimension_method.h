#pragma once

#include <cstdint>

namespace mife {

// A group's dimension is the number of its covariance's eigenvalues above 5% of the largest.
enum class DimensionMethod : std::uint8_t {
  adlpca,  // The mean over regions that do not overlap.
  lpca,    // The mean over every row's neighbourhood.
};

}  // namespace mife
