#include "core/selection/label.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/mi/tag_bins.h"
#include "core/support/too_few_rows.h"

namespace mife {
namespace {

constexpr std::size_t max_whole_number_classes = 64;

}  // namespace

std::size_t LabelTally::mark_of(const Label& label) {
  if (const auto* number = std::get_if<double>(&label))
    return std::isfinite(*number) ? 2 * numbers_.bucket_of(*number) : no_mark;
  const std::size_t text = texts_.try_emplace(std::get<std::string>(label), texts_.size()).first->second;
  if (texts_.size() + max_whole_number_classes > max_classes) {
    throw UnusableLabel(fmt::format(
        "the label has more than {} different texts, so it names rows and not classes", texts_.size() - 1));
  }
  return (2 * text) + 1;
}

std::vector<std::size_t> LabelTally::add(std::span<const Label> labels, std::vector<std::size_t>& moved) {
  std::vector<std::size_t> marks;
  for (const Label& label : labels) marks.push_back(mark_of(label));
  const std::vector<std::size_t> buckets = numbers_.merge_if_full();
  moved.clear();
  if (!buckets.empty()) {
    for (std::size_t mark = 0; mark < 2 * std::max(buckets.size(), texts_.size()); ++mark) {
      moved.push_back(mark % 2 == 0 && mark / 2 < buckets.size() ? 2 * buckets[mark / 2] : mark);
    }
    for (std::size_t& mark : marks) mark = mark == no_mark ? mark : moved[mark];
    number_counts_ = merged_counts(number_counts_, buckets);
  }
  number_counts_.resize(numbers_.size());
  for (const std::size_t mark : marks) {
    if (mark == no_mark) continue;
    ++rows_;
    if (mark % 2 == 0) ++number_counts_[mark / 2];
  }
  return marks;
}

bool LabelTally::numbers_are_classes() const {
  bool whole = true;
  for (std::size_t bucket = 0; bucket < numbers_.size(); ++bucket)
    whole = whole && std::trunc(numbers_.least(bucket)) == numbers_.least(bucket);
  return numbers_.is_exact() && numbers_.size() <= (whole ? max_whole_number_classes : max_bins);
}

LabelTally::Classes LabelTally::classes(std::size_t bins) const {
  if (rows_ < least_labelled_rows) {
    throw TooFewRows(fmt::format("too few rows. It has {} with a label, and this needs at least {}", rows_,
                                 least_labelled_rows));
  }
  Classes classes{.of_mark = std::vector<std::size_t>(2 * std::max(numbers_.size(), texts_.size())),
                  .rows = rows_,
                  .binned = !numbers_are_classes()};
  const std::vector<std::size_t> bin_of =
      numbers_.bins(number_counts_, classes.binned ? bins : numbers_.size());
  const std::map<std::size_t, double> starts = numbers_.bin_starts(bin_of);
  for (const auto& [bin, least] : starts)
    classes.names.push_back(fmt::format("{}{}", classes.binned ? "from " : "", least));
  for (std::size_t bucket = 0; bucket < bin_of.size(); ++bucket) {
    classes.of_mark[2 * bucket] = std::distance(starts.begin(), starts.find(bin_of[bucket]));
  }
  for (const auto& [text, index] : texts_) {
    classes.of_mark[(2 * index) + 1] = classes.names.size();
    classes.names.push_back(text);
  }
  if (classes.names.size() < 2) {
    throw UnusableLabel(fmt::format("the label has a single class, {}, so no tag can tell anything about it",
                                    classes.names[0]));
  }
  return classes;
}

}  // namespace mife
