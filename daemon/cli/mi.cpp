#include <fmt/core.h>

#include "core/mi/pair_tables.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/sampled_bins.h"
#include "daemon/table/csv_writer.h"
#include "daemon/table/spool.h"

namespace mife {
namespace {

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
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "reading", workers);
  table.require_room_for({.bins = options.bins});
  Spool spool;
  const Binning binning = fit_bins(table, options.bins, spool);

  PairTables tables(table.tags().size(), options.bins, Measure::bits);
  Progress progress;
  for (TableChunk chunk; spool.read(chunk);) {
    tables.add(binning.encode(chunk.rows.view()), 1, workers);
    progress.show("counting", static_cast<std::uint64_t>(tables.weight()),
                  tables.weight() / static_cast<double>(table.rows_read()));
  }
  print_matrix(table.tags(), tables.matrix());
  table.finish();
}

}  // namespace mife
