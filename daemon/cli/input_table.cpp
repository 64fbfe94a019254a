#include "daemon/cli/input_table.h"

#include <fmt/format.h>

#include "config/machine.h"
#include "core/projection/footprint.h"
#include "core/support/aligned_vector.h"
#include "daemon/cli/stream_sample.h"
#include "daemon/table/long_table.h"
#include "proto/names.h"

namespace mife {

namespace {

std::unique_ptr<RowSource> open_source(const FileOrStream& options, const Parallel& parallel) {
  if (options.stream) return fetch_stream_sample(options.from, *options.stream, options.table.label);
  auto lines = std::make_unique<TableReader>(options.table, tell, parallel);
  if (lines->is_long_form()) return std::make_unique<LongTable>(*lines, options.table, tell);
  return lines;
}

}  // namespace

InputTable::InputTable(const TableOptions& options, std::string_view activity, const Parallel& parallel)
    : InputTable(FileOrStream{.table = options}, activity, parallel) {}

InputTable::InputTable(const FileOrStream& options, std::string_view activity, const Parallel& parallel)
    : source_(open_source(options, parallel)), activity_(activity) {}

LongTable* InputTable::in_long_form() const {
  return dynamic_cast<LongTable*>(source_.get());
}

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
  if (const auto refusal = width_refusal(tags().size(), settings)) fail(*refusal);
  if (const auto refusal = memory_refusal(tags().size(), settings, {default_memory_budget()})) fail(*refusal);
}

void InputTable::require_rows(std::uint64_t least) const {
  if (rows_read_ < least)
    fail(fmt::format("too few rows. It has {}, and this needs at least {}", rows_read_, least));
}

void InputTable::finish() const {
  const TableFacts read = facts();
  std::vector<std::string> words;
  words.reserve(read.status_words.size());
  for (const auto& [word, count] : read.status_words)
    words.push_back(fmt::format("{} ({})", in_quotes(word), count));
  if (!words.empty()) tell(fmt::format("{}: taken as missing: {}", name(), fmt::join(words, ", ")));
  if (read.faults > 0)
    fail(fmt::format("{} of its cells or lines could not be read. All the rest was used", read.faults));
}

void InputTable::fail(std::string_view problem) const {
  throw TableError(fmt::format("{}: {}", name(), problem));
}

}  // namespace mife
