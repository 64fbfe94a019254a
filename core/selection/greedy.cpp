#include "core/selection/greedy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mife {
namespace {

// Sums that were taken in another order may differ by this much, and are still a tie.
constexpr double tie = 1e-12;

// A growing subset, and what each tag would bring to it.
class Subset {
 public:
  explicit Subset(const CodedTable& table)
      : table_(table),
        relevance_(table.bits_against(table.label())),
        overlap_(table.tags()),
        has_(table.tags()) {}

  void add(std::size_t tag) {
    const std::vector<double> shared = table_.bits_against(table_.column(tag));
    total_relevance_ += relevance_[tag];
    total_overlap_ += (2 * overlap_[tag]) + shared[tag];
    for (std::size_t other = 0; other < shared.size(); ++other) overlap_[other] += shared[other];
    has_[tag] = true;
    ++size_;
  }

  bool has(std::size_t tag) const { return has_[tag]; }
  double relevance(std::size_t tag) const { return relevance_[tag]; }
  double mean_overlap(std::size_t tag) const { return overlap_[tag] / std::max(size_, 1.0); }
  double eva() const { return total_relevance_ - (total_overlap_ / (size_ * size_)); }
  double eva_with(std::size_t tag, double entropy) const {
    return total_relevance_ + relevance_[tag] -
           ((total_overlap_ + (2 * overlap_[tag]) + entropy) / std::pow(size_ + 1, 2));
  }

  std::string describe(std::size_t tag) const {
    if (size_ == 0) return fmt::format("{:.3f} bits on the label", relevance_[tag]);
    return fmt::format("{:.3f} bits on the label, and {:.3f} on average with the {} chosen", relevance_[tag],
                       mean_overlap(tag), size_);
  }

 private:
  const CodedTable& table_;
  std::vector<double> relevance_;
  std::vector<double> overlap_;
  std::vector<bool> has_;
  double size_ = 0;
  double total_relevance_ = 0;
  double total_overlap_ = 0;
};

// Slow tags that fail the G-test. Few tags ever lead a step, so each is examined only when it would.
class DriftingTags {
 public:
  DriftingTags(const CodedTable& table, std::span<const Contingency> against_label, RowOrder order)
      : table_(table), against_label_(against_label), order_(order), drifts_(table.tags()) {}

  bool examine(std::size_t tag) {
    if (!drifts_[tag].has_value())
      drifts_[tag] = !against_label_[tag].shows_dependence(table_.tags()) && is_slow_tag(table_, tag, order_);
    return has(tag);
  }

  bool has(std::size_t tag) const { return drifts_[tag].value_or(false); }

 private:
  const CodedTable& table_;
  std::span<const Contingency> against_label_;
  RowOrder order_;
  std::vector<std::optional<bool>> drifts_;
};

using Merit = std::function<double(const Subset&, std::size_t tag)>;

Selection grow(const CodedTable& table, std::size_t count, RowOrder order, const Merit& merit,
               Subset& subset) {
  Selection selection{.verdicts = std::vector<Verdict>(table.tags())};
  const std::vector<Contingency> against_label = table.tables_against(table.label());
  const std::vector<bool> is_spurious = find_spurious_tags(table, order);
  bool any_dependence = false;
  for (std::size_t tag = 0; tag < table.tags(); ++tag) {
    selection.verdicts[tag] = {subset.relevance(tag), is_spurious[tag] ? spurious_reason : chance_reason};
    any_dependence =
        any_dependence || (!is_spurious[tag] && against_label[tag].shows_dependence(table.tags()));
  }
  if (!any_dependence) {
    selection.notes.emplace_back(note_on_chance(is_spurious));
    return selection;
  }
  // A constant tag overlaps with nothing, so by the formulas it would beat any tag that overlaps much.
  const auto is_constant = [&](std::size_t tag) {
    return std::ranges::count_if(against_label[tag].column_sums(), [](double rows) { return rows > 0; }) < 2;
  };
  DriftingTags drifting(table, against_label, order);
  for (;;) {
    std::optional<std::size_t> best;
    for (std::size_t tag = 0; tag < table.tags(); ++tag) {
      if (subset.has(tag)) continue;
      selection.verdicts[tag] = {is_constant(tag) ? 0 : merit(subset, tag),
                                 is_spurious[tag] ? spurious_reason : "it never varies"};
      if (!is_constant(tag) && !is_spurious[tag] &&
          (!best || selection.verdicts[tag].score > selection.verdicts[*best].score + tie) &&
          !drifting.examine(tag))
        best = tag;
    }
    if (!best || selection.selected.size() == count) break;
    selection.selected.push_back(*best);
    selection.verdicts[*best].reason =
        fmt::format("best at step {}: {}", selection.selected.size(), subset.describe(*best));
    subset.add(*best);
  }
  for (std::size_t tag = 0; tag < table.tags(); ++tag) {
    if (!subset.has(tag) && !is_constant(tag) && !is_spurious[tag])
      selection.verdicts[tag].reason = drifting.has(tag) ? fmt::format("it is slow, and {}", chance_reason)
                                                         : "never the best: " + subset.describe(tag);
  }
  return selection;
}

}  // namespace

Selection select_by_mrmr(const CodedTable& table, std::size_t count, RowOrder order) {
  Subset subset(table);
  return grow(
      table, count, order,
      [](const Subset& so_far, std::size_t tag) { return so_far.relevance(tag) - so_far.mean_overlap(tag); },
      subset);
}

Selection select_by_eva(const CodedTable& table, std::size_t count, RowOrder order) {
  const std::vector<double> entropies = table.entropies();
  Subset subset(table);
  Selection selection = grow(
      table, count, order,
      [&](const Subset& so_far, std::size_t tag) { return so_far.eva_with(tag, entropies[tag]); }, subset);
  if (!selection.selected.empty()) selection.subset_score = subset.eva();
  return selection;
}

Selection score_by_eva(const CodedTable& table, std::span<const std::size_t> tags) {
  Subset subset(table);
  for (const std::size_t tag : tags) subset.add(tag);
  Selection selection{.selected = {tags.begin(), tags.end()}, .subset_score = subset.eva()};
  for (std::size_t tag = 0; tag < table.tags(); ++tag) {
    selection.verdicts.push_back(
        {subset.relevance(tag), (subset.has(tag) ? "given: " : "not given: ") + subset.describe(tag)});
  }
  return selection;
}

}  // namespace mife
