#include "core/rows/simulated_plant.h"

#include <cmath>
#include <numbers>

namespace mife {
namespace {

constexpr double sensor_noise = 0.15;

double response(std::size_t tag, double x) {
  switch (tag % 3) {
    case 0:
      return x;
    case 1:
      return 2 * std::tanh(x / 2);
    default:
      return 2 * std::expm1(x / 2);
  }
}

}  // namespace

SimulatedPlant::SimulatedPlant(std::size_t tags, std::size_t drivers, std::uint64_t seed)
    : random_(seed), drivers_(drivers) {
  const auto any_driver = [&] {
    return static_cast<std::size_t>(random_.uniform() * static_cast<double>(drivers));
  };
  for (std::size_t tag = 0; tag < tags; ++tag) {
    sensors_.push_back({.driver = tag < drivers ? tag : any_driver(),
                        .second_driver = any_driver(),
                        .gain = random_.uniform() < 0.3 ? -1.0 : 1.0,
                        .offset = 500 * random_.uniform(),
                        .unit = std::pow(10, (3 * random_.uniform()) - 2)});
  }
}

RowBatch SimulatedPlant::run(std::size_t rows) {
  constexpr double inertia = 0.8;
  constexpr double disturbance = 0.6;  // With that inertia, the drivers keep a variance of 1.
  RowBatch batch{.tags = sensors_.size()};
  batch.values.reserve(rows * batch.tags);
  for (std::size_t row = 0; row < rows; ++row) {
    for (double& driver : drivers_) driver = (inertia * driver) + (disturbance * normal());
    for (std::size_t tag = 0; tag < batch.tags; ++tag) {
      const Sensor& sensor = sensors_[tag];
      const double x = (sensor.gain * drivers_[sensor.driver]) + (0.4 * drivers_[sensor.second_driver]);
      batch.values.push_back(sensor.offset + (sensor.unit * (response(tag, x) + (sensor_noise * normal()))));
    }
  }
  return batch;
}

RowBatch SimulatedPlant::rest(std::size_t rows) {
  RowBatch batch{.tags = sensors_.size()};
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Sensor& sensor : sensors_) {
      batch.values.push_back(sensor.offset + (sensor.unit * (-8 + (sensor_noise * normal()))));
    }
  }
  return batch;
}

double SimulatedPlant::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - random_.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random_.uniform());
}

}  // namespace mife
