#pragma once

#include <cstddef>
#include <cstdint>

#include "core/support/archive.h"

namespace mife {

struct ModelStatus {
  std::uint64_t version = 0;   // Of the published model. 0 while there is none.
  std::uint64_t versions = 0;  // The highest so far. No number ever stands for two models.
  std::uint64_t epoch = 0;     // Rises when vectors stop being comparable with earlier ones.
  std::size_t width = 0;
  bool provisional = true;  // No real data has come yet.
  bool settled = false;
  bool frozen = false;
  bool withheld = false;     // The last window's model was not published.
  bool drifted = false;  // The learned model is further from the anchor than `max_drift`.
  double drift = 0;

  void persist(Archive& archive) {
    archive(version, versions, epoch, width, provisional, settled, frozen, withheld, drifted, drift);
  }
};

}  // namespace mife
