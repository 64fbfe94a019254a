#include <fmt/core.h>

#include "core/mi/pair_tables.h"
#include "core/projection/learner.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/stream/worker_pool.h"
#include "daemon/table/csv_writer.h"
#include "daemon/table/spool.h"

namespace mife {
namespace {

// Up to this size the bins come from every row.
constexpr std::size_t max_sample_cells = 8'000'000;

Binning fit_bins(InputTable& table, std::size_t bins, Spool& spool) {
  constexpr std::size_t least_chunk_rows = 1024;  // Each chunk costs a pass over all the tables.
  const std::size_t tags = table.tags().size();
  HistorySample sample(tags, std::max(history_sample_rows, max_sample_cells / tags));
  for (TableChunk chunk; table.next(chunk, std::max(least_chunk_rows, table.rows_per_chunk()));) {
    sample.take(sample.draw(chunk.rows.view(), 1));
    spool.write(chunk);
  }
  table.require_rows(1);
  if (sample.rows().size() < table.rows_read()) {
    tell(fmt::format("the bins come from a seeded sample of {} rows. All {} rows are counted",
                     sample.rows().size(), table.rows_read()));
  }
  return Binning::fit(sample.rows(), bins);
}

void print_matrix(const std::vector<std::string>& tags, const Matrix& matrix) {
  CsvWriter csv;
  csv.text("tag");
  for (const std::string& tag : tags) csv.text(tag);
  csv.end_line();
  for (std::size_t row = 0; row < tags.size(); ++row) {
    csv.text(tags[row]);
    for (const float bits : matrix.row(row)) csv.number(bits);
    csv.end_line();
    print(csv.take());
  }
}

}  // namespace

void print_mi(const MiOptions& options) {
  InputTable table(options.table, "reading");
  table.require_room_for({.bins = options.bins});
  Spool spool;
  const Binning binning = fit_bins(table, options.bins, spool);

  const WorkerPool workers(options.threads);
  PairTables tables(table.tags().size(), options.bins, Measure::bits);
  Progress progress;
  spool.rewind();
  for (TableChunk chunk; spool.read(chunk);) {
    tables.add(binning.encode(chunk.rows.view()), 1, workers);
    progress.show("counting", static_cast<std::uint64_t>(tables.weight()),
                  tables.weight() / static_cast<double>(table.rows_read()));
  }
  print_matrix(table.tags(), tables.matrix());
  table.require_no_faults();
}

}  // namespace mife
