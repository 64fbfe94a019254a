#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/support/fields.h"

namespace mife {

struct AlarmSettings {
  bool is_on = true;
  double sensitivity = 1;           // Scores are multiplied by it.
  std::vector<std::string> ignore;  // Patterns of the tags that are not watched.
  bool learns_modes = true;         // Otherwise only an operator makes an upset normal.

  bool operator==(const AlarmSettings&) const = default;
  void store(Fields& field) { field(1, is_on)(2, sensitivity)(3, ignore)(4, learns_modes); }
};

}  // namespace mife
