#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/mi/pair_tables.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/sampled_bins.h"
#include "daemon/table/csv_writer.h"
#include "daemon/table/spool.h"
#include "proto/names.h"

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

// Of all pairs, or of those with one tag. Among equals the earlier columns come first.
void print_strongest_pairs(const std::vector<std::string>& tags, const Matrix& matrix,
                           std::optional<std::size_t> only, std::size_t count) {
  std::vector<std::tuple<float, std::uint32_t, std::uint32_t>> pairs;  // With the bits negated, to sort.
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    if (only && tag != *only) continue;
    for (std::size_t partner = only ? 0 : tag; partner < tags.size(); ++partner) {
      if (partner != tag) pairs.emplace_back(-matrix.row(tag)[partner], tag, partner);
    }
  }
  const auto strongest = std::span(pairs).first(std::min(count, pairs.size()));
  std::ranges::partial_sort(pairs, pairs.begin() + std::ssize(strongest));
  CsvWriter csv;
  for (const char* name : {"tag", "partner", "bits"}) csv.text(name);
  csv.end_line();
  for (const auto& [negated, tag, partner] : strongest) {
    csv.text(tags[tag]);
    csv.text(tags[partner]);
    csv.number(-negated);
    csv.end_line();
  }
  print(csv.take());
}

}  // namespace

void print_mi(const MiOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "reading", workers);
  table.require_room_for({.bins = options.bins});
  std::optional<std::size_t> only;
  if (options.tag) {
    only = std::ranges::find(table.tags(), *options.tag) - table.tags().begin();
    if (only == table.tags().size()) table.fail("has no tag " + in_quotes(*options.tag));
  }
  Spool spool;
  const Binning binning = fit_bins(table, options.bins, spool);

  PairTables tables(table.tags().size(), options.bins, Measure::bits);
  Progress progress;
  for (TableChunk chunk; spool.read(chunk);) {
    tables.add(binning.encode(chunk.rows.view()), 1, workers);
    progress.show("counting", static_cast<std::uint64_t>(tables.weight()),
                  tables.weight() / static_cast<double>(table.rows_read()));
  }
  if (only || options.pairs) {
    constexpr std::size_t default_partners = 10;
    print_strongest_pairs(table.tags(), tables.matrix(), only, options.pairs.value_or(default_partners));
  } else {
    print_matrix(table.tags(), tables.matrix());
  }
  table.finish();
}

}  // namespace mife
