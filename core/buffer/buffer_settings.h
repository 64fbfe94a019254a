#pragma once

#include <chrono>
#include <cstddef>

namespace mife {

inline constexpr std::size_t max_buffer_levels = 8;

struct BufferSettings {
  std::size_t level_bytes = std::size_t{16} << 20U;
  std::size_t max_levels = max_buffer_levels;
  double threshold_bytes_per_s = 1 << 20U;
  std::chrono::nanoseconds sustain = std::chrono::milliseconds(100);

  bool operator==(const BufferSettings&) const = default;
};

}  // namespace mife
