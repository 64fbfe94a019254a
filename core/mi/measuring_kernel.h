// Turns the joint counts of one tag against a group of 16 into their mutual information.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/mi/counting_kernel.h"

namespace mife {

enum class Measure : std::uint8_t {
  bits,               // Plain mutual information. A tag against itself gives its entropy.
  signed_normalised,  // Miller-Madow corrected, over sqrt(H_i * H_j), signed as the bins' covariance.
};

struct Measuring {
  std::size_t bins;
  Measure measure;
  std::uint64_t rows;  // Of the whole table.
};

// `counts` is the group's first lane, laid out as in TileCounts. Writes 16 measures and, unless that is null,
// the rows in which both tags have a value.
void measure_group(const Measuring& how, const std::uint16_t* counts, float* measures, float* shared_rows);
void measure_group(const Measuring& how, const std::uint32_t* counts, float* measures, float* shared_rows);

}  // namespace mife
