#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>
#include <tuple>
#include <utility>

#include "daemon/base/worker_pool.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/table_sample.h"
#include "daemon/table/binned_spool.h"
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

// What chance could give a pair of tags: three standard deviations over the mean of the G-test's chi-square.
double chance_bits(std::size_t bins, double shared_rows) {
  const auto freedom = static_cast<double>((bins - 1) * (bins - 1));
  return (freedom + (3 * std::sqrt(2 * freedom))) / (2 * std::numbers::ln2 * std::max(1.0, shared_rows));
}

// Of all pairs, or of those with one tag, by their bits beyond chance. Among equals the earlier columns come
// first.
void print_strongest_pairs(const std::vector<std::string>& tags, const AllPairs& all, std::size_t bins,
                           std::optional<std::size_t> only, std::size_t count) {
  // The bits beyond chance and the bits, both negated, to sort.
  using Pair = std::tuple<float, float, std::uint32_t, std::uint32_t>;
  std::priority_queue<Pair> best;
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    if (only && tag != *only) continue;
    for (std::size_t partner = only ? 0 : tag; partner < tags.size(); ++partner) {
      const float bits = all.matrix(tag, partner);
      const double chance =
          chance_bits(bins, all.shared_rows(std::min(tag, partner), std::max(tag, partner)));
      const Pair pair(chance - bits, -bits, tag, partner);
      if (partner != tag && (best.size() < count || (count > 0 && pair < best.top()))) best.push(pair);
      if (best.size() > count) best.pop();
    }
  }
  std::vector<Pair> strongest(best.size());
  for (; !best.empty(); best.pop()) strongest[best.size() - 1] = best.top();
  CsvWriter csv;
  for (const char* name : {"tag", "partner", "bits"}) csv.text(name);
  csv.end_line();
  for (const auto& [rank, negated, tag, partner] : strongest) {
    csv.text(tags[tag]);
    csv.text(tags[partner]);
    csv.number(-negated);
    csv.end_line();
  }
  print(csv.take());
}

BinnedSpool bin_table(InputTable& table, std::size_t bins, const Parallel& parallel) {
  Spool spool;
  const auto keep = [&](RowsView rows) {
    const std::size_t step = table.rows_per_chunk();
    for (std::size_t first = 0; first < rows.size(); first += step)
      spool.write({.rows = some_rows(rows.slice(first, std::min(step, rows.size() - first)), step)});
  };
  bool is_spooled = false;  // Only once the sample no longer holds every row.
  const HistorySample sample = sample_table(table, [&](const TableChunk& chunk, const HistorySample& so_far) {
    if (chunk.rows.size() <= so_far.room()) return;
    if (!std::exchange(is_spooled, true)) keep(so_far.rows());
    keep(chunk.rows.view());
  });
  const Binning binning = Binning::fit(sample.rows(), bins, parallel);
  if (table.rows_read() > BinnedParts::most_rows)
    table.fail(fmt::format("has more rows than the limit of {}", BinnedParts::most_rows));
  BinnedSpool binned(table.rows_read(), table.tags().size(), bins);
  if (!is_spooled) binned.append(binning.encode(sample.rows(), parallel));
  for (TableChunk chunk; spool.read(chunk);) binned.append(binning.encode(chunk.rows.view(), parallel));
  return binned;
}

}  // namespace

void print_mi(const MiOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "reading", workers);
  table.require_room_for({.bins = options.bins, .alarms{.is_on = false}});
  std::optional<std::size_t> only;
  if (options.tag) {
    if (options.tag == table.label_name())
      table.fail(fmt::format("--label takes {} out of the tags. Leave --label out to see its partners",
                             in_quotes(*options.tag)));
    only = std::ranges::find(table.tags(), *options.tag) - table.tags().begin();
    if (only == table.tags().size()) table.fail("has no tag " + in_quotes(*options.tag));
  }
  const bool ranks_pairs = only || options.pairs;
  AllPairs all{.measure = Measure::bits, .wants_shared_rows = ranks_pairs};
  BinnedSpool binned = bin_table(table, options.bins, workers);
  Progress progress;
  all.find(binned.parts(), workers, [&](double share) {
    progress.show("counting", static_cast<std::uint64_t>(share * static_cast<double>(table.rows_read())),
                  share);
  });
  if (ranks_pairs) {
    constexpr std::size_t default_partners = 10;
    print_strongest_pairs(table.tags(), all, options.bins, only, options.pairs.value_or(default_partners));
  } else {
    print_matrix(table.tags(), all.matrix);
  }
  table.finish();
}

}  // namespace mife
