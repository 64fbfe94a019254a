#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rows/rows.h"
#include "core/support/random.h"

namespace mife {

// Sensors that follow a few hidden process variables, each in its own unit and through its own
// curve, with noise. For the demo, the tests and the benchmarks.
class SimulatedPlant {
 public:
  SimulatedPlant(std::size_t tags, std::size_t drivers, std::uint64_t seed);

  RowBatch run(std::size_t rows);

  // The plant stands still: every sensor shows only its noise, away from its working point.
  RowBatch rest(std::size_t rows);

 private:
  struct Sensor {
    std::size_t driver;
    std::size_t second_driver;
    double gain;
    double offset;
    double unit;
  };

  double normal();

  Random random_;
  std::vector<double> drivers_;
  std::vector<Sensor> sensors_;
};

}  // namespace mife
