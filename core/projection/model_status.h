#pragma once

#include <cstddef>
#include <cstdint>

namespace mife {

// Its flags all derive from the ModelLife.
struct ModelStatus {
  std::uint64_t version = 0;   // Of the published model. 0 while there is none.
  std::uint64_t versions = 0;  // The highest so far. No number ever stands for two models.
  std::uint64_t epoch = 0;     // Rises when vectors stop being comparable with earlier ones.
  std::size_t width = 0;
  bool provisional = true;  // No real data has come yet.
  bool settled = false;
  bool frozen = false;
  bool withheld = false;  // The last window's model was not published.
  bool drifted = false;   // The drift is past `max_drift`, and a new model is advised,
  double gain = 0;        // which would hold this much more of the variance.
  double drift = 0;
  std::size_t window = 0;  // In rows.
};

}  // namespace mife
