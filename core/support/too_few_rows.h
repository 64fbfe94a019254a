#pragma once

#include <stdexcept>

namespace mife {

struct TooFewRows : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mife
