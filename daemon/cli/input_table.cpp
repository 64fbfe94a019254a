#include "daemon/cli/input_table.h"

#include <fmt/core.h>

#include "config/machine.h"
#include "core/projection/footprint.h"
#include "core/support/aligned_vector.h"

namespace mife {

bool InputTable::next(TableChunk& chunk, std::size_t max_rows, Wait wait) {
  progress_.show(activity_, rows_read(), share_read());
  return read(chunk, max_rows, wait);
}

std::size_t InputTable::rows_per_chunk() const {
  constexpr std::size_t cells = 131'072;
  return divide_up(cells, tags().size() + 1);
}

void InputTable::require_room_for(const ModelSettings& settings) const {
  if (const auto refusal = model_refusal(tags().size(), settings, {default_memory_budget()})) {
    throw TableError(fmt::format("{}: {}", name(), *refusal));
  }
}

void InputTable::require_rows(std::uint64_t least) const {
  if (rows_read() >= least) return;
  throw TableError(
      fmt::format("{}: too few rows. It has {}, and this needs at least {}", name(), rows_read(), least));
}

void InputTable::require_no_faults() const {
  if (faults() == 0) return;
  throw TableError(
      fmt::format("{}: {} of its cells or lines could not be read. All the rest was used", name(), faults()));
}

}  // namespace mife
