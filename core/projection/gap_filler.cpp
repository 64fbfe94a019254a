#include "core/projection/gap_filler.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"

namespace mife {
namespace {

std::array<float, TagFill::terms> terms_of(float score) {
  return {score, std::min(score + TagFill::bend, 0.0F), std::max(score - TagFill::bend, 0.0F)};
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

// `by_tag` has a row for each tag.
TagFill fill_of(std::uint32_t tag, const Matrix& by_tag, const Matrix& dependence, Matrix& terms) {
  TagFill fill{partners_of(tag, dependence.row(tag))};
  const std::size_t size = 1 + (TagFill::terms * fill.partners.size());
  // The last column is the tag's own, so one product gives both sides of the normal equations.
  std::size_t rows = 0;
  for (std::size_t row = 0; row < by_tag.columns(); ++row) {
    if (is_missing_score(by_tag(tag, row))) continue;
    float* term = &terms(rows++, 0);
    *term++ = 1;
    for (const std::uint32_t partner : fill.partners)
      term = std::ranges::copy(terms_of(by_tag(partner, row)), term).out;
    *term = by_tag(tag, row);
  }
  Matrix gram = product(terms.slice(0, rows).transposed(), terms.slice(0, rows));
  if (gram(0, 0) == 0) return {};
  // The constant part keeps a few rows from being fitted exactly.
  for (std::size_t term = 1; term < size; ++term) gram(term, term) += 2 + (0.005F * gram(0, 0));
  const Matrix weights =
      product(gram.slice(size, 1).left(size), ridge_inverse(gram.slice(0, size).left(size)));
  fill.weights.assign(weights.row(0).begin(), weights.row(0).end());
  return fill;
}

}  // namespace

float TagFill::estimate(std::span<const float> scores) const {
  if (weights.empty()) return 0;
  float sum = weights[0];
  for (std::size_t place = 0; place < partners.size(); ++place) {
    const auto values = terms_of(scores[partners[place]]);
    sum += std::inner_product(values.begin(), values.end(), &weights[1 + (terms * place)], 0.0F);
  }
  return sum;
}

GapFiller GapFiller::fit(const Matrix& scores, const Matrix& dependence, const Parallel& parallel) {
  const Matrix by_tag(scores.transposed());
  GapFiller filler{std::vector<TagFill>(by_tag.rows())};
  constexpr std::size_t jobs = 8;
  parallel.for_each(jobs, [&](std::size_t job) {
    // One for each tag would leave the heap in pieces.
    Matrix terms(by_tag.columns(), 2 + (TagFill::terms * TagFill::most_partners));
    for (std::size_t tag = job; tag < by_tag.rows(); tag += jobs)
      filler.tags[tag] = fill_of(tag, by_tag, dependence, terms);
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
