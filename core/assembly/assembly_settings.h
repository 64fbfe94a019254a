#pragma once

#include <chrono>
#include <cstddef>

#include "core/support/fields.h"

namespace mife {

struct AssemblySettings {
  std::chrono::nanoseconds period{};  // 0: taken from the sources' times, and then kept.
  std::chrono::nanoseconds wait = std::chrono::seconds(15);  // Telegraf sends every 10 s.
  std::chrono::nanoseconds max_ahead = std::chrono::minutes(5);
  std::chrono::nanoseconds source_timeout = std::chrono::minutes(15);
  std::size_t max_fill = 300;

  // How long rows wait for a source that is behind: five minutes by default, and a margin.
  std::chrono::nanoseconds patience() const { return 21 * wait; }

  bool operator==(const AssemblySettings&) const = default;
  void store(Fields& field) { field(1, period)(2, wait)(3, max_ahead)(4, source_timeout)(5, max_fill); }
};

}  // namespace mife
