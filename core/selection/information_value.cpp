#include "core/selection/information_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/selection/contingency.h"

namespace mife {
namespace {

using Counts = std::vector<std::vector<std::uint32_t>>;

constexpr std::size_t value_buckets = 4096;
constexpr std::size_t label_buckets = 64;
constexpr double strong = 0.3;

const char* band_of(double value) {
  if (value < 0.02) return "none";
  if (value <= 0.1) return "weak";
  return value <= strong ? "medium" : "strong";
}

Counts with_marks_moved(const Counts& counts, const std::vector<std::size_t>& moved) {
  Counts merged(moved.size());
  for (std::size_t mark = 0; mark < std::min(counts.size(), moved.size()); ++mark) {
    auto& target = merged[moved[mark]];
    target.resize(std::max(target.size(), counts[mark].size()));
    std::ranges::transform(counts[mark], target, target.begin(), std::plus());
  }
  while (!merged.empty() && merged.back().empty()) merged.pop_back();
  return merged;
}

// The bins that hold rows, with the missing values last.
std::vector<EvidenceBin> bins_of(const ValueBuckets& values, const Counts& counts,
                                 const LabelTally::Classes& classes, std::size_t bin_count) {
  std::vector<std::uint64_t> totals(values.size());
  for (const auto& by_bucket : counts) {
    for (std::size_t slot = 1; slot < by_bucket.size(); ++slot) totals[slot - 1] += by_bucket[slot];
  }
  const std::vector<std::size_t> bin_of = values.bins(totals, bin_count);
  std::vector<EvidenceBin> bins(bin_count + 1, {.rows = std::vector<double>(classes.names.size())});
  for (const auto& [bin, least] : values.bin_starts(bin_of)) bins[bin].from = least;
  for (std::size_t mark = 0; mark < counts.size(); ++mark) {
    for (std::size_t slot = 0; slot < counts[mark].size(); ++slot) {
      bins[slot == 0 ? bin_count : bin_of[slot - 1]].rows[classes.of_mark[mark]] += counts[mark][slot];
    }
  }
  std::erase_if(bins, [](const EvidenceBin& bin) { return std::ranges::max(bin.rows) == 0; });
  return bins;
}

// Fills in each bin's WoE, and returns the IV.
double weigh(std::vector<EvidenceBin>& bins, const std::vector<double>& class_rows) {
  const double all = std::accumulate(class_rows.begin(), class_rows.end(), 0.0);
  double value = 0;
  for (EvidenceBin& bin : bins) {
    const double bin_rows = std::accumulate(bin.rows.begin(), bin.rows.end(), 0.0);
    for (std::size_t y = 0; y < class_rows.size(); ++y) {
      const double within = std::max(1.0, bin.rows[y]) / class_rows[y];
      const double without = std::max(1.0, bin_rows - bin.rows[y]) / (all - class_rows[y]);
      bin.woe.push_back(std::log(within / without));
      value += class_rows[y] / all * (within - without) * bin.woe.back();
    }
  }
  return value;
}

}  // namespace

InformationValue::InformationValue(std::size_t tags)
    : labels_(label_buckets), in_order_(tags), summaries_(tags, {ValueBuckets(value_buckets)}) {}

void InformationValue::add(RowsView rows, std::span<const Label> labels) {
  rows_ += rows.size();
  if (rows_ > UINT32_MAX) throw std::length_error("information value takes at most 4 billion rows");
  std::vector<std::size_t> moved;
  const std::vector<std::size_t> marks = labels_.add(labels, moved);
  for (std::size_t row = 0; row < marks.size(); ++row) {
    if (marks[row] != LabelTally::no_mark) in_order_.add(rows.row(row), labels[row]);
  }
  for (std::size_t tag = 0; tag < summaries_.size(); ++tag) {
    auto& [values, counts] = summaries_[tag];
    if (!moved.empty()) counts = with_marks_moved(counts, moved);
    for (std::size_t row = 0; row < marks.size(); ++row) {
      if (marks[row] == LabelTally::no_mark) continue;
      const double value = rows.at(row, tag);
      const std::size_t slot = std::isfinite(value) ? 1 + values.bucket_of(value) : 0;
      if (marks[row] >= counts.size()) counts.resize(marks[row] + 1);
      if (slot >= counts[marks[row]].size()) counts[marks[row]].resize(slot + 1);
      ++counts[marks[row]][slot];
      if (values.size() <= value_buckets) continue;
      std::vector<std::size_t> slots = values.merge_if_full();
      for (std::size_t& moved_slot : slots) ++moved_slot;
      slots.insert(slots.begin(), 0);
      for (auto& by_slot : counts) by_slot = merged_counts(by_slot, slots);
    }
  }
}

std::vector<bool> InformationValue::find_spurious(const LabelTally::Classes& classes, std::size_t bins,
                                                  RowOrder order, const Parallel& parallel) const {
  LabelTally tally = labels_;
  std::vector<std::uint8_t> of_row;
  for (const Label& label : in_order_.labels()) of_row.push_back(classes.of_mark[tally.mark_of(label)]);
  CodedTable table(summaries_.size(), bins, classes.names.size(), parallel);
  table.append(Binning::fit(in_order_.rows(), bins).encode(in_order_.rows()), of_row);
  order.delays_tried = divide_up(order.delays_tried, in_order_.step());
  return find_spurious_tags(table, order);
}

Selection InformationValue::select(const LabelTally::Classes& classes, std::size_t bins, RowOrder order,
                                   const Parallel& parallel) const {
  const std::vector<bool> is_spurious = find_spurious(classes, bins, order, parallel);
  Selection selection;
  bool any_dependence = false;
  for (const auto& [values, counts] : summaries_) {
    Verdict verdict{.evidence = bins_of(values, counts, classes, bins)};
    Contingency table(verdict.evidence.size(), classes.names.size());
    for (std::size_t bin = 0; bin < verdict.evidence.size(); ++bin) {
      for (std::size_t y = 0; y < classes.names.size(); ++y)
        table.at(bin, y) = std::llround(verdict.evidence[bin].rows[y]);
    }
    verdict.score = weigh(verdict.evidence, table.column_sums());
    verdict.reason = band_of(verdict.score);
    const bool spurious = is_spurious[selection.verdicts.size()];
    const bool dependent = !spurious && table.shows_dependence(summaries_.size());
    any_dependence = any_dependence || dependent;
    if (verdict.score > strong && !dependent)
      verdict.reason += fmt::format(", but {}", spurious ? spurious_reason : chance_reason);
    if (verdict.score > strong && dependent) selection.selected.push_back(selection.verdicts.size());
    selection.verdicts.push_back(std::move(verdict));
  }
  std::ranges::stable_sort(selection.selected, std::greater(),
                           [&](std::size_t tag) { return selection.verdicts[tag].score; });
  if (selection.selected.empty()) {
    selection.notes.emplace_back(any_dependence
                                     ? "no tag is selected, because none has a strong information value"
                                     : note_on_chance(is_spurious));
  }
  return selection;
}

}  // namespace mife
