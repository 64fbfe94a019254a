#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/selection/delays.h"
#include "core/selection/greedy.h"
#include "core/selection/information_value.h"
#include "core/selection/redundancy.h"
#include "core/support/random.h"
#include "core/support/too_few_rows.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/row_spacing.h"
#include "daemon/cli/sampled_bins.h"
#include "daemon/cli/selection_report.h"
#include "daemon/table/cells.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::size_t default_count = 10;
constexpr std::size_t max_coded_cells = 128'000'000;

using NextChunk = std::function<bool(TableChunk&)>;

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

void tell_about_label(const InputTable& table, const LabelTally::Classes& classes) {
  if (classes.binned)
    tell(fmt::format("the label has many values, so it is cut into {} classes of about equal size",
                     classes.names.size()));
  if (classes.rows < table.rows_read())
    tell(fmt::format("rows left out, as they have no label: {}", table.rows_read() - classes.rows));
}

SelectionReport select_in_one_pass(InputTable& table, const SelectOptions& options, const Parallel& workers) {
  InformationValue value(table.tags().size());
  for (TableChunk chunk; table.next(chunk, std::max<std::size_t>(1024, table.rows_per_chunk()));)
    value.add(chunk.rows.view(), labels_of(chunk));
  const LabelTally::Classes classes = value.labels().classes(options.bins);
  tell_about_label(table, classes);
  return {value.select(classes, options.bins, 1, workers), table.tags(), classes.names, classes.rows};
}

// What the first pass over a table leaves for the later ones.
struct SpooledTable {
  static constexpr std::size_t label_buckets = 65'536;

  Spool spool;
  LabelTally labels{label_buckets};
  RowSpacing spacing;
  Binning binning;
  LabelTally::Classes classes;

  SpooledTable(InputTable& table, std::size_t bins)
      : binning(fit_bins(table, bins, spool,
                         [this](const TableChunk& chunk) {
                           std::vector<std::size_t> moved;
                           labels.add(labels_of(chunk), moved);
                           spacing.add(chunk.rows.time_ns);
                         })),
        classes(labels.classes(bins)) {}

  // `no_bin` for a row without a label.
  std::vector<std::uint8_t> classes_of(const TableChunk& chunk) {
    std::vector<std::uint8_t> of_row;
    for (const Label& label : labels_of(chunk)) {
      const std::size_t mark = labels.mark_of(label);
      of_row.push_back(mark == LabelTally::no_mark ? no_bin : classes.of_mark[mark]);
    }
    return of_row;
  }
};

std::size_t max_delay_in_rows(const InputTable& table, const RowSpacing& spacing,
                              const std::variant<std::size_t, std::chrono::nanoseconds>& max_delay) {
  if (!spacing.is_in_order())
    table.fail("its rows are not in time order, which --max-delay needs. Sort them, oldest first");
  if (const auto* rows = std::get_if<std::size_t>(&max_delay)) return *rows;
  const auto period = spacing.period();
  if (!period) table.fail("has no time of its own for each row, so give --max-delay as a number of rows");
  const auto duration = std::get<std::chrono::nanoseconds>(max_delay);
  const auto rows = static_cast<std::size_t>(std::llround(duration / *period));
  if (rows == 0 && duration.count() > 0)
    table.fail(fmt::format("its rows are {:g}s apart, which is more than --max-delay", period->count()));
  return rows;
}

std::vector<std::size_t> search_delays(SpooledTable& rows, std::size_t tags, std::size_t max_delay,
                                       const Parallel& workers) {
  // The workers take a delay each, which also keeps them busy on a table of few tags.
  CodedTable every_row(tags, rows.binning.bins(), 1, serial);
  Variable label{.values = rows.classes.names.size()};
  for (TableChunk chunk; rows.spool.read(chunk);) {
    if (every_row.rows() * round_up(tags, tile_size) >= max_coded_cells) {
      tell(fmt::format("the delays come from the first {} rows", every_row.rows()));
      break;
    }
    every_row.append(rows.binning.encode(chunk.rows.view()), std::vector<std::uint8_t>(chunk.rows.size()));
    std::ranges::copy(rows.classes_of(chunk), std::back_inserter(label.codes));
  }
  rows.spool.rewind();
  return find_delays(every_row, label, max_delay, workers);
}

// The spool's rows with each tag delayed. Those in which a tag has no value yet lose their label.
NextChunk delayed_chunks(Spool& spool, std::span<const std::size_t> delays) {
  return [&spool, line = DelayLine(delays),
          early = delays.empty() ? 0 : std::ranges::max(delays)](TableChunk& chunk) mutable {
    if (!spool.read(chunk)) return false;
    line.apply(chunk.rows);
    for (std::size_t row = 0; row < chunk.labels.size() && early > 0; ++row, --early)
      chunk.labels[row].clear();
    return true;
  };
}

// Returns how many rows have a label.
std::uint64_t code_rows(const NextChunk& next, SpooledTable& rows, CodedTable& coded) {
  const double share =
      max_coded_cells / static_cast<double>(rows.classes.rows * round_up(coded.tags(), tile_size));
  Random random(0);
  std::uint64_t labelled = 0;
  for (TableChunk chunk; next(chunk);) {
    std::vector<std::uint8_t> of_row = rows.classes_of(chunk);
    for (std::uint8_t& code : of_row) {
      if (code == no_bin) continue;
      ++labelled;
      if (random.uniform() >= share) code = no_bin;
    }
    coded.append(rows.binning.encode(chunk.rows.view()), of_row);
  }
  if (share < 1) tell(fmt::format("this is a seeded sample of {} of the {} rows", coded.rows(), labelled));
  return labelled;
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

SelectionReport select_in_passes(InputTable& table, const SelectOptions& options, const Parallel& workers) {
  const std::vector<std::size_t> subset = find_subset(table, options.subset);
  const std::size_t tags = table.tags().size();
  SpooledTable rows(table, options.bins);
  tell_about_label(table, rows.classes);
  SelectionReport report{.tags = table.tags(), .classes = rows.classes.names};
  std::size_t delays_tried = 1;
  if (options.max_delay) {
    const std::size_t max_delay = max_delay_in_rows(table, rows.spacing, *options.max_delay);
    report.delays = search_delays(rows, tags, max_delay, workers);
    report.period = rows.spacing.period();
    delays_tried += max_delay;
  }
  const NextChunk next = delayed_chunks(rows.spool, report.delays);

  if (options.method == "iv") {
    InformationValue value(tags);
    for (TableChunk chunk; next(chunk);) value.add(chunk.rows.view(), labels_of(chunk));
    const LabelTally::Classes classes = value.labels().classes(options.bins);
    report.selection = value.select(classes, options.bins, delays_tried, workers);
    report.classes = classes.names;
    report.rows = classes.rows;
    return report;
  }
  CodedTable coded(tags, options.bins, rows.classes.names.size(), workers);
  report.rows = code_rows(next, rows, coded);
  if (options.method == "redundancy") {
    report.selection =
        select_by_redundancy(coded, table.tags(), {options.relevance, options.tolerance}, delays_tried);
  } else if (!subset.empty()) {
    report.selection = score_by_eva(coded, subset);
  } else {
    report.selection = (options.method == "eva" ? select_by_eva : select_by_mrmr)(
        coded, options.count.value_or(default_count), delays_tried);
  }
  return report;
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
  if (options.max_delay && options.input.stream) {
    throw std::invalid_argument(
        "--max-delay needs every row, and a stream keeps only a sample of its history. Give a file");
  }
  const WorkerPool workers(options.threads);
  FileOrStream input = options.input;
  input.table.holds_label = false;
  InputTable table(input, "reading", workers);
  if (!table.label_name())
    table.fail(options.input.stream ? "has no label. Set label: in its settings, or give --label"
                                    : "name its label column with --label");
  try {
    SelectionReport report = options.method == "iv" && !options.max_delay
                                 ? select_in_one_pass(table, options, workers)
                                 : select_in_passes(table, options, workers);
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
