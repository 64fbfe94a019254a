#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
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

// What chance could give a pair of tags, which grows as the rows that they share get fewer.
class ChanceBits {
 public:
  ChanceBits(const PairTables& tables, std::size_t tags, std::size_t bins)
      : tables_(tables), bins_(bins), gaps_(tags) {}

  void add(RowsView rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t tag = 0; tag < gaps_.size(); ++tag)
        gaps_[tag] += std::isfinite(rows.at(row, tag)) ? 0 : 1;
    }
  }

  // Three standard deviations over the mean of the G-test's chi-square.
  double of(std::size_t tag, std::size_t partner) const {
    const auto freedom = static_cast<double>((bins_ - 1) * (bins_ - 1));
    return (freedom + (3 * std::sqrt(2 * freedom))) /
           (2 * std::numbers::ln2 * std::max(1.0, shared_rows(tag, partner)));
  }

 private:
  double shared_rows(std::size_t tag, std::size_t partner) const {
    if (gaps_[tag] == 0 || gaps_[partner] == 0)
      return tables_.weight() - static_cast<double>(gaps_[tag] + gaps_[partner]);
    double rows = 0;
    for (std::size_t cell = 0; cell < bins_ * bins_; ++cell)
      rows += tables_.count(tag, cell / bins_, partner, cell % bins_);
    return std::round(rows);
  }

  const PairTables& tables_;
  std::size_t bins_;
  std::vector<std::uint64_t> gaps_;
};

// Of all pairs, or of those with one tag, by their bits beyond chance. Among equals the earlier columns come
// first.
void print_strongest_pairs(const std::vector<std::string>& tags, const Matrix& matrix,
                           const ChanceBits& chance, std::optional<std::size_t> only, std::size_t count) {
  // The bits beyond chance and the bits, both negated, to sort.
  std::vector<std::tuple<float, float, std::uint32_t, std::uint32_t>> pairs;
  for (std::size_t tag = 0; tag < tags.size(); ++tag) {
    if (only && tag != *only) continue;
    for (std::size_t partner = only ? 0 : tag; partner < tags.size(); ++partner) {
      const float bits = matrix.row(tag)[partner];
      if (partner != tag) pairs.emplace_back(chance.of(tag, partner) - bits, -bits, tag, partner);
    }
  }
  const auto strongest = std::span(pairs).first(std::min(count, pairs.size()));
  std::ranges::partial_sort(pairs, pairs.begin() + std::ssize(strongest));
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

}  // namespace

void print_mi(const MiOptions& options) {
  const WorkerPool workers(options.threads);
  InputTable table(options.table, "reading", workers);
  table.require_room_for({.bins = options.bins});
  std::optional<std::size_t> only;
  if (options.tag) {
    if (options.tag == table.label_name())
      table.fail(fmt::format("--label takes {} out of the tags. Leave --label out to see its partners",
                             in_quotes(*options.tag)));
    only = std::ranges::find(table.tags(), *options.tag) - table.tags().begin();
    if (only == table.tags().size()) table.fail("has no tag " + in_quotes(*options.tag));
  }
  Spool spool;
  const Binning binning = fit_bins(table, options.bins, spool);

  PairTables tables(table.tags().size(), options.bins, Measure::bits);
  const bool ranks_pairs = only || options.pairs;
  ChanceBits chance(tables, table.tags().size(), options.bins);
  Progress progress;
  for (TableChunk chunk; spool.read(chunk);) {
    tables.add(binning.encode(chunk.rows.view()), 1, workers);
    if (ranks_pairs) chance.add(chunk.rows.view());
    progress.show("counting", static_cast<std::uint64_t>(tables.weight()),
                  tables.weight() / static_cast<double>(table.rows_read()));
  }
  if (ranks_pairs) {
    constexpr std::size_t default_partners = 10;
    print_strongest_pairs(table.tags(), tables.matrix(), chance, only,
                          options.pairs.value_or(default_partners));
  } else {
    print_matrix(table.tags(), tables.matrix());
  }
  table.finish();
}

}  // namespace mife
