#include "core/monitor/regression_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"

namespace mife {
namespace {

constexpr std::size_t own_term =
    Regression::dynamic_terms;  // So one product gives both sides of the equations.
constexpr std::size_t term_count = own_term + 1;

// Sums the products of terms over rows: in float over a few blocks, and then in double.
class Gram {
 public:
  using Sums = std::vector<double>;

  float* next_row() {
    if (rows_ == terms_.rows()) add_up();
    return &terms_(rows_++, 0);
  }
  Sums take() {
    add_up();
    return std::exchange(sums_, Sums(term_count * term_count));
  }
  void clear_terms() { terms_ = Matrix(terms_.rows(), term_count); }

 private:
  void add_up() {
    const MatrixView terms = terms_.slice(0, std::exchange(rows_, 0));
    const Matrix products = gram_of(terms);
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += products.view().data[i];
  }

  Matrix terms_{2 * Block::most_rows, term_count};
  std::size_t rows_ = 0;
  Sums sums_ = Sums(term_count * term_count);
};

std::vector<std::uint32_t> candidates_of(std::uint32_t tag, const FoldedHistory& history,
                                         const Partnering& partnering) {
  constexpr std::ptrdiff_t most = 5 * Regression::most_partners;
  const Matrix& dependence = partnering.dependence;
  std::vector<std::uint32_t> others;
  if (tag >= dependence.rows()) return others;
  for (std::uint32_t other = 0; other < std::min(dependence.columns(), history.spans.size()); ++other) {
    const auto& bends = history.spans[other].bends;
    if (other != tag && bends[0] < bends[3] && !partnering.is_absent[other]) others.push_back(other);
  }
  const auto last = others.begin() + std::min(most, std::ssize(others));
  std::ranges::partial_sort(others, last, {}, [&](std::uint32_t other) {
    return std::pair(-std::abs(dependence(tag, other)), other);
  });
  others.erase(last, others.end());
  return others;
}

// The strongest partners often say the same thing, so each next one is that which adds most to those before.
std::vector<std::uint32_t> choose_partners(std::uint32_t tag, const std::vector<std::uint32_t>& candidates,
                                           const FoldedHistory& history, Gram& gram) {
  const std::size_t stride = divide_up(history.parts.size(), 16) | 1U;
  gram.clear_terms();
  for (const FoldedHistory::Part& part : history.parts) {
    for (std::size_t row = 0; row < part.block.rows; row += stride) {
      if (part.block.doubt_of(tag, row) < 0) continue;
      float* const terms = gram.next_row();
      terms[0] = 1;
      for (std::size_t i = 0; i < candidates.size(); ++i)
        terms[1 + i] = part.block.series(candidates[i])[row];
      terms[own_term] = part.block.series(tag)[row];
    }
  }
  Gram::Sums sums = gram.take();
  const double rows = sums[0];
  const auto at = [&](std::size_t i, std::size_t j) { return sums[(i * term_count) + j]; };
  std::vector<std::uint32_t> partners;
  const std::size_t most =
      std::min<std::size_t>(Regression::most_partners, static_cast<std::size_t>(rows) * stride / 8);
  for (std::size_t pivot = 0; rows > 0 && partners.size() < most;) {
    const std::vector<double> swept(&sums[pivot * term_count], &sums[pivot * term_count] + term_count);
    for (std::size_t i = 0; i < term_count; ++i) {
      const double share = swept[i] / swept[pivot];
      for (std::size_t j = 0; j < term_count; ++j) sums[(i * term_count) + j] -= share * swept[j];
    }
    double best = 0;
    for (std::size_t term = 1; term <= candidates.size(); ++term) {
      const double gain = at(term, own_term) * at(term, own_term) / (at(term, term) + (1e-3 * rows));
      if (at(term, term) > 1e-5 * rows && gain > best) std::tie(best, pivot) = std::pair(gain, term);
    }
    if (best == 0) break;
    partners.push_back(candidates[pivot - 1]);
  }
  return partners;
}

void add_terms(std::uint32_t tag, const std::vector<std::uint32_t>& partners, const Block& block,
               std::span<const TagSpan> spans, std::size_t stride, Gram& gram) {
  const auto set_lags = [](float* terms, std::size_t place, const float* now) {
    terms[Regression::lag_term(place)] = *(now - 1);
    terms[Regression::lag_term(place) + 1] = *(now - 2);
  };
  for (std::size_t row = 0; row < block.rows; row += stride) {
    if (block.doubt_of(tag, row) < 0) continue;
    float* const terms = gram.next_row();
    terms[0] = 1;
    for (std::size_t place = 0; place < partners.size(); ++place) {
      const float* const now = block.series(partners[place]) + row;
      const auto& ends = spans[partners[place]].bends;
      float* const its = terms + Regression::now_term(place);
      its[0] = *now;
      its[1] = std::min(std::max(*now, ends[0]), ends[1]);
      its[2] = std::min(std::max(*now, ends[2]), ends[3]);
      set_lags(terms, place, now);
    }
    set_lags(terms, Regression::most_partners, block.series(tag) + row);
    terms[own_term] = block.series(tag)[row];
  }
}

void solve(Gram::Sums sums, Regression& regression) {
  constexpr double line_ridge = 1e-5;
  constexpr double bend_ridge = 1e-2;
  const double rows = sums[0];
  if (rows < 1) return;
  for (std::size_t term = 1; term < own_term; ++term) {
    const bool is_bend = term < Regression::static_terms && term % 3 != 1;
    double& square = sums[term * (term_count + 1)];
    square += (rows * (is_bend ? bend_ridge : line_ridge)) + (line_ridge * square / 10);
  }
  solve_nested(sums, regression.static_weights, regression.dynamic_weights);
}

void fit_tag(std::uint32_t tag, const FoldedHistory& history, const Partnering& partnering, Gram& gram,
             FoldRegressions& regressions) {
  const auto partners = choose_partners(tag, candidates_of(tag, history, partnering), history, gram);
  gram.clear_terms();
  // Neighbouring rows say much the same. An odd stride also sees what alternates.
  const std::size_t stride = history.parts.size() >= 72 ? 3 : 1;
  std::array<Gram::Sums, FoldedHistory::folds> of_folds;
  Gram::Sums all(term_count * term_count);
  for (std::size_t fold = 0; fold < FoldedHistory::folds; ++fold) {
    for (const FoldedHistory::Part& part : history.parts) {
      if (part.fold == fold)
        add_terms(tag, partners, part.block, history.spans, part.is_surprising ? 1 : stride, gram);
    }
    of_folds[fold] = gram.take();
    std::ranges::transform(all, of_folds[fold], all.begin(), std::plus());
  }
  for (Gram::Sums& sums : of_folds) std::ranges::transform(all, sums, sums.begin(), std::minus());
  for (std::size_t fold = 0; fold < regressions.size(); ++fold) {
    regressions[fold][tag].partners = partners;
    solve(std::move(fold < FoldedHistory::folds ? of_folds[fold] : all), regressions[fold][tag]);
  }
}

}  // namespace

FoldRegressions fit_regressions(const FoldedHistory& history, const Partnering& partnering,
                                const Parallel& parallel) {
  constexpr std::size_t jobs = 8;
  FoldRegressions regressions;
  regressions.fill(std::vector<Regression>(history.spans.size()));
  parallel.for_each(jobs, [&](std::size_t job) {
    Gram gram;
    for (std::size_t tag = job; tag < history.spans.size(); tag += jobs) {
      if (history.spans[tag].is_watched()) fit_tag(tag, history, partnering, gram, regressions);
    }
  });
  return regressions;
}

}  // namespace mife
