#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/selection/delays.h"
#include "core/selection/greedy.h"
#include "core/selection/information_value.h"
#include "core/selection/redundancy.h"
#include "core/support/random.h"
#include "core/support/too_few_rows.h"
#include "daemon/base/worker_pool.h"
#include "daemon/cli/row_spacing.h"
#include "daemon/cli/selection_report.h"
#include "daemon/cli/table_sample.h"
#include "daemon/table/cells.h"
#include "daemon/table/long_table.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::size_t default_count = 10;
constexpr std::size_t max_coded_cells = 128'000'000;

using NextChunk = std::function<bool(TableChunk&)>;

bool has_tag_value(std::span<const double> row) {
  return std::ranges::any_of(row, [](double value) { return std::isfinite(value); });
}

void append_labelled_row(TableChunk& chunk, std::span<const double> row, std::string label) {
  chunk.rows.append(row);
  chunk.labels.push_back(std::move(label));
}

// Reads a label's cells. Two things about them show only in the whole table: whether a word such as Shutdown
// is a class or stands for no number, and whether labels have lines of their own.
class LabelCells {
 public:
  explicit LabelCells(const std::vector<std::string>& missing_marks) : missing_words_(missing_marks) {
    for (const std::string& mark : missing_marks) {
      if (const auto number = parse_value(mark, either_mark)) missing_numbers_.push_back(*number);
    }
  }

  void survey(const TableChunk& chunk) {
    for (std::size_t row = 0; row < chunk.labels.size(); ++row) {
      const Label label = as_written(chunk.labels[row]);
      if (is_missing(label)) continue;
      const bool is_bare = !has_tag_value(chunk.rows.view().row(row));
      if (is_status_word(label)) {
        status_words_.add(is_bare);
      } else if (const auto* number = std::get_if<double>(&label)) {
        numbers_.add(is_bare);
        runs_ += std::exchange(last_number_, *number) != *number ? 1 : 0;
      } else {
        texts_.add(is_bare);
      }
    }
  }

  // Whether the reading of the rows so far may depend on those to come.
  bool is_in_doubt() const { return status_words_.rows + numbers_.bare + texts_.bare > 0; }

  bool have_own_lines() const {
    const Count words = is_numeric() ? Count() : status_words_;
    return 10 * (numbers_.bare + texts_.bare + words.bare) > 9 * (numbers_.rows + texts_.rows + words.rows);
  }

  std::uint64_t words_for_no_number() const { return is_numeric() ? status_words_.rows : 0; }
  double rows_per_number() const {
    return static_cast<double>(numbers_.rows) / std::max(1.0, static_cast<double>(runs_));
  }
  bool has_label(const std::string& cell) const { return !is_missing(label_of(cell)); }

  std::vector<Label> labels_of(const TableChunk& chunk) const {
    std::vector<Label> labels;
    labels.reserve(chunk.labels.size());
    for (const std::string& cell : chunk.labels) labels.push_back(label_of(cell));
    return labels;
  }

 private:
  struct Count {
    std::uint64_t rows = 0;
    std::uint64_t bare = 0;  // Those in which no tag has a value.

    void add(bool is_bare) {
      ++rows;
      bare += is_bare ? 1 : 0;
    }
  };

  static bool is_missing(const Label& label) {
    const auto* number = std::get_if<double>(&label);
    return number != nullptr && !std::isfinite(*number);
  }

  static bool is_status_word(const Label& label) {
    const auto* text = std::get_if<std::string>(&label);
    return text != nullptr && std::isnan(parse_value(*text, either_mark).value_or(0));
  }

  bool is_numeric() const { return numbers_.rows > texts_.rows; }

  Label as_written(const std::string& cell) const {
    if (std::ranges::count(missing_words_, cell) > 0) return missing;
    const bool has_digit = std::ranges::any_of(cell, absl::ascii_isdigit);
    if (const auto number = has_digit ? parse_value(cell, either_mark) : std::nullopt)
      return std::ranges::count(missing_numbers_, *number) > 0 ? missing : *number;
    if (cell.empty() || cell == "?" || cell == "NA" || cell == "#N/A" || cell == "NaN" || cell == "nan" ||
        cell == "-nan")
      return missing;
    return cell;
  }

  Label label_of(const std::string& cell) const {
    Label label = as_written(cell);
    if (words_for_no_number() > 0 && is_status_word(label)) return missing;
    return label;
  }

  std::vector<std::string> missing_words_;
  std::vector<double> missing_numbers_;
  Count numbers_;
  Count texts_;
  Count status_words_;
  std::uint64_t runs_ = 0;
  double last_number_ = missing;
};

// Leaves out the lines in which no tag has a value, and gives their labels to the row before.
class JoinedLabels {
 public:
  JoinedLabels(NextChunk next, const LabelCells& cells, std::optional<std::chrono::duration<double>> period)
      : next_(std::move(next)), cells_(cells), reach_s_(period ? 2 * period->count() : HUGE_VAL) {}

  bool operator()(TableChunk& chunk) {
    // The last row waits, since its label may open the next lines.
    chunk = std::exchange(waiting_, {});
    for (TableChunk lines; chunk.rows.size() < 2;) {
      if (!next_(lines)) return chunk.rows.size() > 0;
      chunk.rows.tags = waiting_.rows.tags = lines.rows.tags;
      for (std::size_t line = 0; line < lines.rows.size(); ++line) take(lines, line, chunk);
    }
    copy_row(chunk, chunk.rows.size() - 1, waiting_);
    chunk.rows.values.resize(chunk.rows.values.size() - chunk.rows.tags);
    chunk.labels.pop_back();
    if (!chunk.rows.time_ns.empty()) chunk.rows.time_ns.pop_back();
    return true;
  }

 private:
  static void copy_row(const TableChunk& from, std::size_t row, TableChunk& to) {
    append_labelled_row(to, from.rows.view().row(row), from.labels[row]);
    if (!from.rows.time_ns.empty()) to.rows.time_ns.push_back(from.rows.time_ns[row]);
  }

  void take(const TableChunk& lines, std::size_t line, TableChunk& chunk) const {
    if (has_tag_value(lines.rows.view().row(line))) return copy_row(lines, line, chunk);
    if (chunk.labels.empty() || cells_.has_label(chunk.labels.back())) return;
    const auto& times_ns = chunk.rows.time_ns;
    if (times_ns.empty() || std::abs(seconds_between(times_ns.back(), lines.rows.time_ns[line])) <= reach_s_)
      chunk.labels.back() = lines.labels[line];
  }

  NextChunk next_;
  const LabelCells& cells_;
  double reach_s_;
  TableChunk waiting_;
};

// Puts in a row without a label for each period that has none, so that a number of rows is a time.
class EvenRows {
 public:
  EvenRows(NextChunk next, std::chrono::duration<double> period, std::size_t max_delay)
      : next_(std::move(next)), period_s_(period.count()), max_delay_(max_delay) {}

  bool operator()(TableChunk& chunk) {
    if (row_ == given_.rows.size()) {
      if (!next_(given_)) return false;
      row_ = 0;
    }
    chunk = {.rows = {.tags = given_.rows.tags}};
    while (row_ < given_.rows.size() && chunk.rows.size() < std::max<std::size_t>(1024, given_.rows.size())) {
      if (filled_ < absent_before(given_.rows.time_ns[row_])) {
        fill(chunk);
      } else {
        pass_on(chunk);
      }
    }
    return true;
  }

 private:
  // No delay reaches across more than `max_delay_` of them.
  std::size_t absent_before(std::int64_t time_ns) const {
    const double periods = last_.empty() ? 0 : std::round(seconds_between(last_ns_, time_ns) / period_s_);
    return static_cast<std::size_t>(std::clamp(periods - 1, 0.0, static_cast<double>(max_delay_)));
  }

  // Short gaps keep the last values. Left empty, they would count against every delay but 0.
  void fill(TableChunk& chunk) {
    constexpr std::size_t max_held_rows = 3;
    if (filled_++ == max_held_rows) std::ranges::fill(last_, missing);
    append_labelled_row(chunk, last_, {});
  }

  void pass_on(TableChunk& chunk) {
    const auto row = given_.rows.view().row(row_);
    append_labelled_row(chunk, row, given_.labels[row_]);
    last_.assign(row.begin(), row.end());
    last_ns_ = given_.rows.time_ns[row_++];
    filled_ = 0;
  }

  NextChunk next_;
  double period_s_;
  std::size_t max_delay_;
  TableChunk given_;
  std::size_t row_ = 0;
  std::vector<double> last_;
  std::int64_t last_ns_ = 0;
  std::size_t filled_ = 0;
};

// What a pass over a table's lines finds out about its label and its times.
struct TableSurvey {
  LabelCells cells;
  RowSpacing of_lines;
  RowSpacing of_tag_lines;

  explicit TableSurvey(const SelectOptions& options) : cells(options.input.table.missing) {}

  void add(const TableChunk& chunk) {
    cells.survey(chunk);
    of_lines.add(chunk.rows.time_ns);
    for (std::size_t row = 0; row < chunk.rows.time_ns.size(); ++row) {
      if (has_tag_value(chunk.rows.view().row(row))) of_tag_lines.add({&chunk.rows.time_ns[row], 1});
    }
  }

  const RowSpacing& spacing() const { return cells.have_own_lines() ? of_tag_lines : of_lines; }

  RowOrder order(const SelectOptions& options) const {
    return {.is_time_series = options.input.stream || options.max_delay || spacing().is_time_series()};
  }

  // From the start, each with its label.
  NextChunk rows_of(Spool& spool) const {
    spool.rewind();
    NextChunk lines = [&spool](TableChunk& chunk) { return spool.read(chunk); };
    if (cells.have_own_lines()) return JoinedLabels(std::move(lines), cells, spacing().period());
    return lines;
  }
};

void tell_about_cells(const LabelCells& cells) {
  if (cells.words_for_no_number() > 0)
    tell(fmt::format("the label is a number, so words such as Bad or null in it count as missing: {}",
                     cells.words_for_no_number()));
  if (cells.have_own_lines())
    tell(
        "no tag has a value on the label's lines, so each label goes with the row just before it, if there "
        "is one");
}

LabelTally::Classes find_classes(const InputTable& table, const LabelCells& cells, const LabelTally& labels,
                                 std::size_t bins) {
  constexpr double suspect_repeats = 3;
  tell_about_cells(cells);
  LabelTally::Classes classes = labels.classes(bins);
  if (classes.binned)
    tell(fmt::format("the label has many values, so it is cut into {} classes of about equal size",
                     classes.names.size()));
  if (classes.binned && cells.rows_per_number() >= suspect_repeats) {
    tell(fmt::format(
        "the label repeats each value for about {:.0f} rows. If it is measured only now and then, the "
        "repeats hide its causes, so leave its cell empty between readings",
        cells.rows_per_number()));
  }
  if (classes.rows < table.rows_read() && !cells.have_own_lines())
    tell(fmt::format("rows left out, as they have no label: {}", table.rows_read() - classes.rows));
  return classes;
}

SelectionReport select_in_one_pass(InputTable& table, const SelectOptions& options, const Parallel& workers) {
  InformationValue value(table.tags().size());
  TableSurvey survey(options);
  std::optional<Spool> in_doubt;  // These rows wait for the end of the survey.
  for (TableChunk chunk; table.next(chunk, std::max<std::size_t>(1024, table.rows_per_chunk()));) {
    survey.add(chunk);
    if (!in_doubt && survey.cells.is_in_doubt()) in_doubt.emplace();
    if (in_doubt) {
      in_doubt->write(chunk);
    } else {
      value.add(chunk.rows.view(), survey.cells.labels_of(chunk));
    }
  }
  if (in_doubt) {
    const NextChunk next = survey.rows_of(*in_doubt);
    for (TableChunk chunk; next(chunk);) value.add(chunk.rows.view(), survey.cells.labels_of(chunk));
  }
  const LabelTally::Classes classes = find_classes(table, survey.cells, value.labels(), options.bins);
  return {value.select(classes, options.bins, survey.order(options), workers), table.tags(), classes.names,
          classes.rows};
}

// What the first passes over a table leave for the later ones.
struct SpooledTable {
  static constexpr std::size_t label_buckets = 65'536;

  Spool spool;
  TableSurvey survey;
  LabelTally labels{label_buckets};
  Binning binning;
  LabelTally::Classes classes;

  SpooledTable(InputTable& table, const SelectOptions& options, const Parallel& parallel)
      : survey(options),
        binning(Binning::fit(sample_table(table,
                                          [this](const TableChunk& chunk, const HistorySample&) {
                                            spool.write(chunk);
                                            survey.add(chunk);
                                          })
                                 .rows(),
                             options.bins, parallel)) {
    const NextChunk next = survey.rows_of(spool);
    std::vector<std::size_t> moved;
    for (TableChunk chunk; next(chunk);) labels.add(survey.cells.labels_of(chunk), moved);
    classes = find_classes(table, survey.cells, labels, options.bins);
  }

  // From the start, and one to a period as far as delays need that.
  NextChunk chunks(std::size_t max_delay) {
    const auto period = survey.spacing().period();
    if (max_delay > 0 && period) return EvenRows(survey.rows_of(spool), *period, max_delay);
    return survey.rows_of(spool);
  }

  // `no_bin` for a row without a label.
  std::vector<std::uint8_t> classes_of(const TableChunk& chunk) {
    std::vector<std::uint8_t> of_row;
    for (const Label& label : survey.cells.labels_of(chunk)) {
      const std::size_t mark = labels.mark_of(label);
      of_row.push_back(mark == LabelTally::no_mark ? no_bin : classes.of_mark[mark]);
    }
    return of_row;
  }
};

void tell_about_uneven_steps(const RowSpacing& spacing) {
  const auto period = spacing.period();
  if (!period || spacing.uneven_share(*period) <= 0.1) return;
  tell(fmt::format(
      "{:.0f}% of the steps between rows are no multiple of the usual {:g}s, so the delays are rough",
      100 * spacing.uneven_share(*period), period->count()));
}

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
  const NextChunk next = rows.chunks(max_delay);
  for (TableChunk chunk; next(chunk);) {
    if (every_row.rows() * round_up(tags, tile_size) >= max_coded_cells) {
      tell(fmt::format("the delays come from the first {} rows", every_row.rows()));
      break;
    }
    every_row.append(rows.binning.encode(chunk.rows.view()), std::vector<std::uint8_t>(chunk.rows.size()));
    std::ranges::copy(rows.classes_of(chunk), std::back_inserter(label.codes));
  }
  return find_delays(every_row, label, max_delay, workers);
}

// The rows with each tag delayed. Those in which a tag has no value yet lose their label.
NextChunk delayed_chunks(NextChunk next, std::span<const std::size_t> delays) {
  return [next = std::move(next), line = DelayLine(delays),
          early = delays.empty() ? 0 : std::ranges::max(delays)](TableChunk& chunk) mutable {
    if (!next(chunk)) return false;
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
  SpooledTable rows(table, options, workers);
  const RowSpacing& spacing = rows.survey.spacing();
  SelectionReport report{.tags = table.tags(), .classes = rows.classes.names};
  const std::size_t max_delay = options.max_delay ? max_delay_in_rows(table, spacing, *options.max_delay) : 0;
  RowOrder order = rows.survey.order(options);
  if (options.max_delay) {
    tell_about_uneven_steps(spacing);
    report.delays = search_delays(rows, tags, max_delay, workers);
    report.period = spacing.period();
    order.delays_tried += max_delay;
  }
  const NextChunk next = delayed_chunks(rows.chunks(max_delay), report.delays);

  if (options.method == "iv") {
    InformationValue value(tags);
    for (TableChunk chunk; next(chunk);) value.add(chunk.rows.view(), rows.survey.cells.labels_of(chunk));
    const LabelTally::Classes classes = value.labels().classes(options.bins);
    report.selection = value.select(classes, options.bins, order, workers);
    report.classes = classes.names;
    report.rows = classes.rows;
    return report;
  }
  CodedTable coded(tags, options.bins, rows.classes.names.size(), workers);
  report.rows = code_rows(next, rows, coded);
  if (options.method == "redundancy") {
    report.selection =
        select_by_redundancy(coded, table.tags(), {options.relevance, options.tolerance}, order);
  } else if (!subset.empty()) {
    report.selection = score_by_eva(coded, subset);
  } else {
    report.selection = (options.method == "eva" ? select_by_eva : select_by_mrmr)(
        coded, options.count.value_or(default_count), order);
  }
  return report;
}

void keep_best(Selection& selection, std::size_t count) {
  for (; selection.selected.size() > count; selection.selected.pop_back()) {
    selection.verdicts[selection.selected.back()].reason += fmt::format(", but not among the best {}", count);
  }
}

void add_notes(const InputTable& table, const SelectOptions& options, std::vector<std::string>& notes) {
  const auto on_slowness = std::ranges::find(notes, spurious_note);
  if (on_slowness != notes.end() && !options.max_delay)
    *on_slowness += ", or look for dead times with --max-delay";
  if (const LongTable* long_table = table.in_long_form();
      long_table != nullptr && long_table->is_label_a_state()) {
    notes.emplace_back(
        "the label looks like a state that is sent when it changes, so each reading is held until the next");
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
    add_notes(table, options, report.selection.notes);
    print_selection(report, options);
  } catch (const TooFewRows& problem) {
    table.fail(problem.what());
  } catch (const UnusableLabel& problem) {
    table.fail(problem.what());
  }
  table.finish();
}

}  // namespace mife
