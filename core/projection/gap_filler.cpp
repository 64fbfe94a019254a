#include "core/projection/gap_filler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"

namespace mife {
namespace {

// min(score + bend, 0) and max(score - bend, 0), in a form that gets no branch.
float below_bend(float score) {
  return (score + TagFill::bend - std::abs(score + TagFill::bend)) / 2;
}
float above_bend(float score) {
  return (score - TagFill::bend + std::abs(score - TagFill::bend)) / 2;
}

std::vector<std::uint32_t> partners_of(std::uint32_t tag, std::span<const float> dependence) {
  std::vector<std::uint32_t> others;
  for (std::uint32_t other = 0; other < dependence.size(); ++other) {
    if (other != tag && dependence[other] != 0) others.push_back(other);
  }
  const auto last = others.begin() + std::min<std::ptrdiff_t>(TagFill::most_partners, std::ssize(others));
  std::ranges::partial_sort(
      others, last, {}, [&](std::uint32_t other) { return std::pair(-std::abs(dependence[other]), other); });
  return {others.begin(), last};
}

// A row of `terms` has a group for each term, so that the groups are made whole. The first group also has the
// intercept and the tag's own score, and so one product gives both sides of the normal equations.
TagFill fill_of(std::uint32_t tag, const Matrix& series, const Matrix& dependence, Matrix& chosen,
                Matrix& terms) {
  constexpr std::size_t intercept = TagFill::most_partners;
  constexpr std::size_t own = intercept + 1;
  TagFill fill{partners_of(tag, dependence.row(tag))};
  for (std::size_t place = 0; place < TagFill::most_partners; ++place)
    std::ranges::copy(series.row(place < fill.partners.size() ? fill.partners[place] : tag),
                      chosen.row(place).begin());
  std::ranges::fill(chosen.row(intercept), 1);
  std::ranges::copy(series.row(tag), chosen.row(own).begin());
  write_transposed(chosen, &terms(0, 0), terms.stride());
  std::size_t rows = 0;
  for (std::size_t row = 0; row < terms.rows(); ++row) {
    if (is_missing_score(terms(row, own))) continue;
    if (rows < row) std::copy_n(&terms(row, 0), group_size, &terms(rows, 0));
    ++rows;
  }
  if (rows == 0) return {};
  for (std::size_t row = 0; row < rows; ++row) {
    float* const first = &terms(row, 0);
    for (std::size_t place = 0; place < group_size; ++place) {
      first[group_size + place] = below_bend(first[place]);
      first[(2 * group_size) + place] = above_bend(first[place]);
    }
  }
  const Matrix products = gram_of(terms.slice(0, rows));

  std::vector<std::size_t> columns{intercept};
  for (std::size_t term = 0; term < TagFill::terms * fill.partners.size(); ++term)
    columns.push_back((term % TagFill::terms * group_size) + (term / TagFill::terms));
  Matrix gram(columns.size(), columns.size());
  Matrix with_own(1, columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) gram(i, j) = products(columns[i], columns[j]);
    // The constant part keeps a few rows from being fitted exactly.
    if (i > 0) gram(i, i) += 2 + (0.005F * static_cast<float>(rows));
    with_own(0, i) = products(own, columns[i]);
  }
  const Matrix weights = product(with_own, ridge_inverse(gram));
  fill.weights.assign(weights.row(0).begin(), weights.row(0).end());
  return fill;
}

}  // namespace

float TagFill::estimate(std::span<const float> scores) const {
  if (weights.empty()) return 0;
  float sum = weights[0];
  for (std::size_t place = 0; place < partners.size(); ++place) {
    const float score = scores[partners[place]];
    const float* const weight = &weights[1 + (terms * place)];
    sum += (weight[0] * score) + (weight[1] * below_bend(score)) + (weight[2] * above_bend(score));
  }
  return sum;
}

GapFiller GapFiller::fit(RowsView rows, const ScoreTable& scales, const Matrix& dependence,
                         const Parallel& parallel) {
  GapFiller filler{std::vector<TagFill>(scales.tags())};
  Matrix series(scales.tags(), rows.size());
  constexpr std::size_t job_rows = 32;
  parallel.for_each(divide_up(rows.size(), job_rows), [&](std::size_t job) {
    const std::size_t first = job * job_rows;
    write_transposed(scales.score(rows.slice(first, std::min(job_rows, rows.size() - first))),
                     &series(0, first), series.stride());
  });
  constexpr std::size_t jobs = 8;
  parallel.for_each(jobs, [&](std::size_t job) {
    // One for each tag would leave the heap in pieces.
    Matrix chosen(group_size, rows.size());
    Matrix terms(rows.size(), TagFill::terms * group_size);
    for (std::size_t tag = job; tag < scales.tags(); tag += jobs)
      filler.tags[tag] = fill_of(tag, series, dependence, chosen, terms);
  });
  return filler;
}

GapFiller::Rows::Rows(const GapFiller& filler, const ScoreTable& scales,
                      const std::vector<std::size_t>& left_out)
    : filler_(filler), left_out_(left_out), lowest_(scales.tags()), highest_(scales.tags()) {
  for (std::size_t tag = 0; tag < scales.tags(); ++tag) {
    lowest_[tag] = scales.of(tag).lowest_score();
    highest_[tag] = scales.of(tag).highest_score();
  }
}

const Matrix& GapFiller::Rows::filled(const Matrix& scores) {
  bool has_gap = false;
  for (std::size_t row = 0; row < scores.rows(); ++row) {
    if (count_gaps(scores.row(row)) == left_out_.size()) continue;
    if (!std::exchange(has_gap, true)) filled_ = scores;
    fill(filled_.row(row));
  }
  return has_gap ? filled_ : scores;
}

// Without branches, so that it is vectorised.
std::size_t GapFiller::Rows::count_gaps(std::span<const float> scores) const {
  std::uint32_t count = 0;
  for (std::size_t tag = 0; tag < scores.size(); ++tag) {
    count += std::bit_cast<std::uint32_t>(scores[tag]) == std::bit_cast<std::uint32_t>(missing_score) ? 1 : 0;
    count += scores[tag] < lowest_[tag] ? 1 : 0;
    count += scores[tag] > highest_[tag] ? 1 : 0;
  }
  return count;
}

void GapFiller::Rows::fill(std::span<float> scores) {
  const auto is_wild = [&](std::size_t tag) {
    return scores[tag] < lowest_[tag] || scores[tag] > highest_[tag];
  };
  gaps_.clear();
  for (std::size_t tag = 0; tag < scores.size(); ++tag) {
    if (is_wild(tag) || (is_missing_score(scores[tag]) && !std::ranges::binary_search(left_out_, tag)))
      gaps_.push_back(tag);
  }
  if (gaps_.size() + left_out_.size() == scores.size() && std::ranges::none_of(gaps_, is_wild)) return;
  // Many wild values at once are the plant, such as at a stop, and must not be made to look normal.
  const std::size_t most_wild = std::max<std::size_t>(1, (scores.size() - left_out_.size()) / 10);
  if (std::cmp_greater(std::ranges::count_if(gaps_, is_wild), most_wild)) std::erase_if(gaps_, is_wild);
  for (const std::size_t tag : gaps_) scores[tag] = 0;
  std::erase_if(gaps_, [&](std::size_t tag) { return tag >= filler_.tags.size(); });
  estimates_.resize(gaps_.size());
  // The second pass has the first one's estimates for partners that are gaps themselves.
  for (int pass = 0; pass < (gaps_.size() > 1 ? 2 : 1); ++pass) {
    for (std::size_t gap = 0; gap < gaps_.size(); ++gap)
      estimates_[gap] = filler_.tags[gaps_[gap]].estimate(scores);
    for (std::size_t gap = 0; gap < gaps_.size(); ++gap)
      scores[gaps_[gap]] = std::clamp(estimates_[gap], lowest_[gaps_[gap]], highest_[gaps_[gap]]);
  }
}

}  // namespace mife
