// Adds fresh counts to the pooled tables of one tag against a group of 16, and measures those pairs in
// the same pass, while the tables are in the cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/mi/counting_kernel.h"

namespace mife {

enum class Measure : std::uint8_t {
  bits,               // Plain mutual information. A tag against itself gives its entropy.
  signed_normalised,  // Miller-Madow corrected, over sqrt(H_i * H_j), signed as the bins' covariance.
};

// A group's tables lie as [a][b][lane], in shares of the stream's whole weight. After them, per lane,
// comes the sum of the squared weights of its rows, which tells how many real rows stand behind it.
constexpr std::size_t group_table_floats(std::size_t bins) {
  return ((bins * bins) + 1) * group_size;
}

struct Pooling {
  std::size_t bins;
  Measure measure;
  float keep;  // table = keep * table + gain * counts
  float gain;
  float weight;  // The decayed number of rows, once these are in.
};

// `counts` points at the group's first lane in TileCounts. Writes 16 measures.
void pool_group(const Pooling& pooling, const std::uint16_t* counts, float* tables, float* measures);

}  // namespace mife
