#include "daemon/cli/table_sample.h"

#include <fmt/core.h>

namespace mife {

HistorySample sample_table(InputTable& table,
                           const std::function<void(const TableChunk&, const HistorySample&)>& each) {
  constexpr std::size_t max_sample_cells = 8'000'000;
  // In the second pass, each chunk may cost a walk over all tags.
  constexpr std::size_t least_chunk_rows = 1024;
  const std::size_t tags = table.tags().size();
  HistorySample sample(tags, std::max(history_sample_rows, max_sample_cells / tags));
  for (TableChunk chunk; table.next(chunk, std::max(least_chunk_rows, table.rows_per_chunk()));) {
    each(chunk, sample);
    sample.take(sample.draw(chunk.rows.view(), 1));
  }
  table.require_rows(1);
  if (sample.rows().size() < table.rows_read()) {
    tell(fmt::format("the bins come from a seeded sample of {} of the {} rows", sample.rows().size(),
                     table.rows_read()));
  }
  return sample;
}

}  // namespace mife
