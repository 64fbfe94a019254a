#include "daemon/cli/input_table.h"

#include <fmt/core.h>

#include "config/machine.h"
#include "core/projection/footprint.h"
#include "core/support/aligned_vector.h"
#include "daemon/cli/stream_sample.h"
#include "daemon/table/table_reader.h"

namespace mife {

InputTable::InputTable(const TableOptions& options, std::string_view activity)
    : InputTable(FileOrStream{.table = options}, activity) {}

InputTable::InputTable(const FileOrStream& options, std::string_view activity)
    : source_(options.stream ? fetch_stream_sample(options.from, *options.stream, options.table.label)
                             : std::make_unique<TableReader>(options.table, tell)),
      activity_(activity) {}

bool InputTable::next(TableChunk& chunk, std::size_t max_rows, Wait wait) {
  progress_.show(activity_, rows_read_, source_->share_read());
  const bool has_rows = source_->read(chunk, max_rows, wait);
  rows_read_ += chunk.rows.size();
  return has_rows;
}

std::size_t InputTable::rows_per_chunk() const {
  constexpr std::size_t cells = 131'072;
  return divide_up(cells, tags().size() + 1);
}

void InputTable::require_room_for(const ModelSettings& settings) const {
  if (const auto refusal = model_refusal(tags().size(), settings, {default_memory_budget()})) fail(*refusal);
}

void InputTable::require_rows(std::uint64_t least) const {
  if (rows_read_ < least)
    fail(fmt::format("too few rows. It has {}, and this needs at least {}", rows_read_, least));
}

void InputTable::require_no_faults() const {
  if (source_->faults() == 0) return;
  fail(fmt::format("{} of its cells or lines could not be read. All the rest was used", source_->faults()));
}

void InputTable::fail(std::string_view problem) const {
  throw TableError(fmt::format("{}: {}", name(), problem));
}

}  // namespace mife
