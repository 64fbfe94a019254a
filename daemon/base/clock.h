#pragma once

#include <chrono>
#include <cstdint>

namespace mife {

using Clock = std::chrono::steady_clock;

inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace mife
