#include <iostream>

#include "core/projection/pipeline.h"
#include "core/rows/simulated_plant.h"

int main() {
  mife::Pipeline pipeline(
      {.columns = {"a", "b", "c", "d"}, .settings = {.components = mife::Components::fixed(2)}});
  pipeline.apply(mife::SimulatedPlant(4, 2, 1).run(1000), [](mife::VectorBatch&& batch) {
    std::cout << batch.size() << " vectors of " << batch.width << "\n";
  });
}
