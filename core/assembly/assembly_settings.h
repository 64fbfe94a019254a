#pragma once

#include <chrono>
#include <cstddef>

#include "core/support/archive.h"

namespace mife {

struct AssemblySettings {
  std::chrono::nanoseconds period = std::chrono::seconds(1);
  std::chrono::nanoseconds wait = std::chrono::seconds(15);  // Telegraf sends every 10 s.
  std::chrono::nanoseconds max_ahead = std::chrono::minutes(5);
  std::chrono::nanoseconds source_timeout = std::chrono::minutes(15);
  std::size_t max_fill = 300;

  bool operator==(const AssemblySettings&) const = default;
  void persist(Archive& archive) { archive(period, wait, max_ahead, source_timeout, max_fill); }
};

}  // namespace mife
