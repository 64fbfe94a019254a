#pragma once

#include <cstddef>
#include <variant>

#include "core/rows/rows.h"

namespace mife {

// Closes the open window, as at the end of a file.
struct Flush {};

// A stream's vectors are a function of its events and their order, and of nothing else.
using Event = std::variant<RowBatch, Flush>;

// The memory that an event holds while it waits.
inline std::size_t bytes_held(const Event& event) {
  constexpr std::size_t allocator_overhead = 48;
  const auto* rows = std::get_if<RowBatch>(&event);
  const std::size_t cells = rows != nullptr ? rows->values.size() + rows->time_ns.size() : 0;
  return sizeof(Event) + allocator_overhead + (cells * sizeof(double));
}

}  // namespace mife
