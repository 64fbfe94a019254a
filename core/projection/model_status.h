#pragma once

#include <cstddef>
#include <cstdint>

#include "core/support/archive.h"

namespace mife {

struct ModelStatus {
  std::uint64_t version = 0;  // Rises with each published model. 0 before the first.
  std::uint64_t epoch = 0;    // Rises when vectors stop being comparable with earlier ones.
  std::size_t width = 0;
  bool provisional = true;  // No real data has come yet.
  bool settled = false;
  bool held = false;     // The last window's model was not published.
  bool drifted = false;  // The learned model is further from the anchor than `max_drift`.
  double drift = 0;

  void persist(Archive& archive) {
    archive(version, epoch, width, provisional, settled, held, drifted, drift);
  }
};

}  // namespace mife
