#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/selection/greedy.h"
#include "core/selection/information_value.h"
#include "core/selection/redundancy.h"
#include "core/support/random.h"
#include "core/support/too_few_rows.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/sampled_bins.h"
#include "daemon/cli/selection_report.h"
#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::size_t default_count = 10;

// Words that mean "no value" in a tag, such as Shutdown, are good names for a class.
std::vector<Label> labels_of(const TableChunk& chunk) {
  std::vector<Label> labels;
  labels.reserve(chunk.labels.size());
  for (const std::string& text : chunk.labels) {
    const bool has_digit = std::ranges::any_of(text, absl::ascii_isdigit);
    if (const auto number = has_digit ? parse_value(text, either_mark) : std::nullopt) {
      labels.emplace_back(*number);
    } else if (text.empty() || text == "?" || text == "NA" || text == "#N/A" || text == "NaN" ||
               text == "nan" || text == "-nan") {
      labels.emplace_back(missing);
    } else {
      labels.emplace_back(text);
    }
  }
  return labels;
}

SelectionReport report_on(const InputTable& table, const LabelTally::Classes& classes, Selection selection) {
  if (classes.binned)
    tell(fmt::format("the label has many values, so it is cut into {} classes of about equal size",
                     classes.names.size()));
  if (classes.rows < table.rows_read())
    tell(fmt::format("rows left out, as they have no label: {}", table.rows_read() - classes.rows));
  return {std::move(selection), table.tags(), classes.names, classes.rows};
}

SelectionReport select_in_one_pass(InputTable& table, const SelectOptions& options) {
  InformationValue value(table.tags().size());
  for (TableChunk chunk; table.next(chunk, std::max<std::size_t>(1024, table.rows_per_chunk()));)
    value.add(chunk.rows.view(), labels_of(chunk));
  const LabelTally::Classes classes = value.labels().classes(options.bins);
  return report_on(table, classes, value.select(classes, options.bins));
}

void code_rows(Spool& spool, const Binning& binning, LabelTally& labels, const LabelTally::Classes& classes,
               CodedTable& coded) {
  constexpr double max_cells = 128e6;
  const double share = max_cells / static_cast<double>(classes.rows * round_up(coded.tags(), tile_size));
  Random random(0);
  for (TableChunk chunk; spool.read(chunk);) {
    std::vector<std::uint8_t> of_row;
    for (const Label& label : labels_of(chunk)) {
      const std::size_t mark = labels.mark_of(label);
      of_row.push_back(mark == LabelTally::no_mark || random.uniform() >= share ? no_bin
                                                                                : classes.of_mark[mark]);
    }
    coded.append(binning.encode(chunk.rows.view()), of_row);
  }
  if (share < 1)
    tell(fmt::format("this is a seeded sample of {} of the {} rows", coded.rows(), classes.rows));
}

std::vector<std::size_t> find_subset(const InputTable& table, const std::vector<std::string>& names) {
  std::vector<std::size_t> subset;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(table.tags(), name);
    if (found == table.tags().end()) table.fail(fmt::format("has no tag {}", in_quotes(name)));
    if (std::ranges::count(names, name) > 1)
      table.fail(fmt::format("the subset names {} twice", in_quotes(name)));
    subset.push_back(found - table.tags().begin());
  }
  return subset;
}

SelectionReport select_on_codes(InputTable& table, const SelectOptions& options, const Parallel& workers) {
  constexpr std::size_t label_buckets = 65'536;
  const std::vector<std::size_t> subset = find_subset(table, options.subset);
  LabelTally labels(label_buckets);
  Spool spool;
  std::vector<std::size_t> moved;
  const Binning binning = fit_bins(table, options.bins, spool,
                                   [&](const TableChunk& chunk) { labels.add(labels_of(chunk), moved); });
  const LabelTally::Classes classes = labels.classes(options.bins);
  CodedTable coded(table.tags().size(), options.bins, classes.names.size(), workers);
  code_rows(spool, binning, labels, classes, coded);

  if (options.method == "redundancy")
    return report_on(table, classes,
                     select_by_redundancy(coded, table.tags(), {options.relevance, options.tolerance}));
  if (!subset.empty()) return report_on(table, classes, score_by_eva(coded, subset));
  return report_on(table, classes,
                   (options.method == "eva" ? select_by_eva : select_by_mrmr)(
                       coded, options.count.value_or(default_count)));
}

void keep_best(Selection& selection, std::size_t count) {
  for (; selection.selected.size() > count; selection.selected.pop_back()) {
    selection.verdicts[selection.selected.back()].reason += fmt::format(", but not among the best {}", count);
  }
}

}  // namespace

void select_tags(const SelectOptions& options) {
  if (!options.subset.empty() && options.method != "eva")
    throw std::invalid_argument("--subset goes with --method eva");
  if (options.woe && options.method != "iv") throw std::invalid_argument("--woe goes with --method iv");
  const WorkerPool workers(options.threads);
  InputTable table(options.input, "reading", workers);
  if (!table.label_name())
    table.fail(options.input.stream ? "has no label. Set label: in its settings, or give --label"
                                    : "name its label column with --label");
  try {
    SelectionReport report = options.method == "iv" ? select_in_one_pass(table, options)
                                                    : select_on_codes(table, options, workers);
    if (options.count) keep_best(report.selection, *options.count);
    print_selection(report, options);
  } catch (const TooFewRows& problem) {
    table.fail(problem.what());
  } catch (const UnusableLabel& problem) {
    table.fail(problem.what());
  }
  table.finish();
}

}  // namespace mife
