#include <iostream>

#include "core/projection/pipeline.h"
#include "core/rows/simulated_plant.h"

int main() {
  mife::Pipeline pipeline(
      {.columns = {"a", "b", "c", "d"}, .settings = {.components = mife::Components::fixed(2)}});
  std::size_t vectors = 0;
  std::size_t scores = 0;
  pipeline.apply(mife::SimulatedPlant(4, 2, 1).run(1000), [&](mife::VectorBatch&& batch) {
    vectors += batch.size();
    scores += batch.score.size();
  });
  std::cout << vectors << " vectors of " << pipeline.status().width << ", and " << scores << " scores\n";
}
