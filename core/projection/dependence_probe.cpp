#include "core/projection/dependence_probe.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/mi/all_pairs.h"
#include "core/support/random.h"

namespace mife {
namespace {

constexpr std::size_t probe_bins = 4;
constexpr std::size_t enough_rows = 500;
constexpr std::size_t most_tags = 96;

// What chi-squared with 9 degrees of freedom exceeds in one of these tags' pairs once in 100,000
// verdicts. The line is a fit of that quantile, good to 2% from one pair to 5,000.
double critical_g(std::size_t tags) {
  const std::size_t pairs = std::min(tags, most_tags) * (std::min(tags, most_tags) - 1) / 2;
  return 39.4 + (2.33 * std::log(static_cast<double>(pairs)));
}

bool differ(double one, double other) {
  return one != other && (std::isfinite(one) || std::isfinite(other));
}

std::vector<std::size_t> strongest_pair(const Matrix& matrix) {
  std::vector<std::size_t> pair;
  float strongest = 0;
  for (std::size_t tag = 0; tag < matrix.rows(); ++tag) {
    for (std::size_t other = 0; other < tag; ++other) {
      if (std::abs(matrix(tag, other)) <= strongest) continue;
      strongest = std::abs(matrix(tag, other));
      pair = {other, tag};
    }
  }
  return pair;
}

}  // namespace

DependenceProbe::DependenceProbe(std::size_t tags, std::size_t window)
    : least_rows_(std::max<std::size_t>(2, std::min(window, enough_rows) / 2)),
      rows_{.tags = tags},
      has_moved_(tags) {}

DependenceProbe::Verdict DependenceProbe::observe(RowsView window, const Matrix& learned) {
  if (std::exchange(rows_are_spent_, false)) {
    rows_.clear();
    rows_seen_ = 0;
  }
  rows_seen_ += window.size();
  const std::size_t before = rows_.size();
  const std::vector<std::size_t> fresh = fresh_rows(window);
  // A running plant's window is judged where it lies.
  if (before == 0 && fresh.size() == window.size() && window.size() >= enough_rows) {
    judged_ = window;
  } else {
    for (const std::size_t row : fresh) rows_.append(window.row(row));
    judged_ = rows_.view();
  }
  // Only a first window is judged on as few rows as a short window has.
  const std::size_t least_rows = std::exchange(least_rows_, enough_rows / 2);
  if (fresh.empty()) return Verdict::stale;
  if (judged_.size() < least_rows) {
    const double fresh_share = static_cast<double>(fresh.size()) / static_cast<double>(window.size());
    return fresh_share < usual_fresh_share_ / 2 ? Verdict::stale : Verdict::undecided;
  }

  // A lone tag has nothing to depend on, and it is enough that it moves.
  const bool dependent =
      rows_.tags == 1 || shows_dependence(dependent_pair_) || shows_dependence(candidates(learned));
  rows_are_spent_ = dependent || judged_.size() >= enough_rows;
  if (!dependent) return rows_are_spent_ ? Verdict::independent : Verdict::undecided;
  usual_fresh_share_ = static_cast<double>(judged_.size()) / static_cast<double>(rows_seen_);
  return Verdict::dependent;
}

std::size_t DependenceProbe::tags_moved() const {
  return std::ranges::count(has_moved_, 1);
}

void DependenceProbe::grow(std::size_t tags) {
  rows_.insert_columns(rows_.tags, tags - rows_.tags);
  if (!last_fresh_.empty()) last_fresh_.resize(tags, missing);
  has_moved_.resize(tags);
}

std::vector<std::size_t> DependenceProbe::fresh_rows(RowsView window) {
  const bool is_first = last_fresh_.empty();
  if (is_first) last_fresh_.assign(window.row(0).begin(), window.row(0).end());
  for (std::size_t tag = 0; tag < window.tags; ++tag) {
    for (std::size_t row = 0; has_moved_[tag] == 0 && row < window.size(); ++row) {
      has_moved_[tag] = differ(window.at(row, tag), last_fresh_[tag]) ? 1 : 0;
    }
  }
  std::vector<std::size_t> fresh;
  if (tags_moved() == 0) return fresh;
  if (is_first) fresh.push_back(0);
  const std::size_t needed = divide_up(tags_moved(), 10);
  std::span<const double> last = last_fresh_;
  for (std::size_t index = 0; index < window.size(); ++index) {
    const auto row = window.row(index);
    std::size_t changed = 0;
    for (std::size_t tag = 0; tag < row.size() && changed < needed; ++tag)
      changed += differ(row[tag], last[tag]) ? 1 : 0;
    if (changed < needed) continue;
    fresh.push_back(index);
    last = row;
  }
  last_fresh_ = std::vector<double>(last.begin(), last.end());
  return fresh;
}

// A G-test of every pair of these tags, on bins of their own.
bool DependenceProbe::shows_dependence(const std::vector<std::size_t>& tags) {
  if (tags.size() < 2) return false;
  RowBatch chosen{.tags = tags.size()};
  chosen.values.reserve(judged_.size() * tags.size());
  for (std::size_t row = 0; row < judged_.size(); ++row) {
    for (const std::size_t tag : tags) chosen.values.push_back(rows().at(row, tag));
  }
  AllPairs pairs{.measure = Measure::bits, .wants_shared_rows = true};
  pairs.find(Binning::fit(chosen.view(), probe_bins).encode(chosen.view()));

  double largest_g = critical_g(rows_.tags);
  std::vector<std::size_t> pair;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double g = 2 * std::numbers::ln2 * pairs.matrix(j, i) * pairs.shared_rows(j, i);
      if (g <= largest_g) continue;
      largest_g = g;
      pair = {tags[j], tags[i]};
    }
  }
  if (pair.empty()) return false;
  dependent_pair_ = std::move(pair);
  return true;
}

std::vector<std::size_t> DependenceProbe::candidates(const Matrix& learned) {
  std::vector<std::size_t> varying;
  for (std::size_t tag = 0; tag < has_moved_.size(); ++tag) {
    if (has_moved_[tag] != 0) varying.push_back(tag);
  }
  std::vector<std::size_t> tags = strongest_pair(learned);
  for (const std::size_t index : Random(draws_++).choose(most_tags - 2, varying.size())) {
    if (std::ranges::find(tags, varying[index]) == tags.end()) tags.push_back(varying[index]);
  }
  return tags;
}

}  // namespace mife
