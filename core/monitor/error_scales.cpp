#include "core/monitor/error_scales.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/monitor/view_kernel.h"

namespace mife {
namespace {

// One kind of one tag's errors, block after block. They are 0 where it is missing.
struct Series {
  std::vector<float> errors;
  std::vector<bool> is_whole;  // For each run of `run_rows`.
  float count = 0;
};

constexpr std::size_t run_rows = 8;

float rms_of(std::span<const float> errors, float count) {
  return std::sqrt(std::transform_reduce(errors.begin(), errors.end(), errors.begin(), 0.0F) / count);
}

// Leaves the errors in its units, and softened.
float soft_size(Series& series) {
  const std::vector<float> errors = series.errors;
  const auto soften_by = [&](float size) {
    std::ranges::transform(errors, series.errors.begin(),
                           [gain = 1 / size](float error) { return error * gain; });
    soften(series.errors);
  };
  float size = rms_of(errors, series.count) + least_error;
  for (int pass = 0; pass < 3; ++pass) {
    soften_by(size);
    size = (size * rms_of(series.errors, series.count)) + (least_error / 3);
  }
  soften_by(size);
  return size;
}

struct Wander {
  float persistence = 0;
  float pace = 0;
};

// From the means of runs that have one run between them, which noise with a short memory does not link.
Wander wander_of(const Series& series) {
  constexpr std::size_t apart = 2;
  std::vector<float> means(series.is_whole.size());
  for (std::size_t run = 0; run < means.size(); ++run)
    means[run] =
        std::reduce(&series.errors[run * run_rows], &series.errors[run * run_rows] + run_rows) / run_rows;
  float shared = 0;
  float squares = 1e-12;
  float pairs = 1e-3;
  for (std::size_t run = apart; run < means.size(); ++run) {
    const bool is_in_block = run % (Block::most_rows / run_rows) >= apart;
    if (!is_in_block || !series.is_whole[run] || !series.is_whole[run - apart]) continue;
    shared += 2 * means[run] * means[run - apart];
    squares += (means[run] * means[run]) + (means[run - apart] * means[run - apart]);
    ++pairs;
  }
  const float chance = 1 / std::sqrt(pairs);
  const float persistence = chance < 1 ? std::max(0.0F, (shared / squares) - chance) / (1 - chance) : 0;
  return {persistence, persistence * std::sqrt(std::max(0.0F, squares - shared) / pairs) / Block::most_rows};
}

std::array<Series, 2> unseen_errors(std::size_t tag, const FoldedHistory& history,
                                    const FoldRegressions& regressions) {
  std::array<Series, 2> series;
  TagErrors errors;
  std::size_t first = 0;
  std::size_t entry = SIZE_MAX;
  for (const FoldedHistory::Part& part : history.parts) {
    if (!part.is_sampled) continue;
    if (std::exchange(entry, part.entry) != part.entry) first = series[0].errors.size();
    find_errors(part.block, tag, regressions[part.fold][tag], history.spans, errors);
    for (std::size_t kind = 0; kind < 2; ++kind) {
      Series& its = series[kind];
      its.errors.resize(round_up(first + 1, Block::most_rows));
      its.is_whole.resize(its.errors.size() / run_rows);
      for (std::size_t row = 0, present = 0; row < part.block.rows; ++row) {
        const bool is_present = part.block.doubt_of(tag, row) >= 0;
        its.errors[first + row] = is_present ? (kind == 0 ? errors.dynamic : errors.fixed)[row] : 0;
        its.count += is_present ? 1 : 0;
        present += is_present ? 1 : 0;
        if ((row + 1) % run_rows == 0)
          its.is_whole[(first + row) / run_rows] = std::exchange(present, 0) == run_rows;
      }
    }
    first += part.block.rows;
  }
  return series;
}

}  // namespace

float quantile_of(std::vector<float> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

Matrix error_scales(const FoldedHistory& history, const FoldRegressions& regressions,
                    const Parallel& parallel) {
  const std::size_t tags = history.spans.size();
  Matrix scales(Scale::count, tags);
  parallel.for_each(divide_up(tags, group_size), [&](std::size_t group) {
    for (std::size_t tag = group * group_size; tag < std::min(tags, (group + 1) * group_size); ++tag) {
      if (!history.spans[tag].is_watched()) continue;
      std::array<Series, 2> series = unseen_errors(tag, history, regressions);
      if (series[0].count < run_rows) continue;
      for (std::size_t kind = 0; kind < 2; ++kind) {
        scales(Scale::dynamic_gain + kind, tag) = 1 / soft_size(series[kind]);
        const Wander wander = wander_of(series[kind]);
        scales(Scale::dynamic_persistence + kind, tag) = wander.persistence;
        scales(Scale::dynamic_pace + kind, tag) = wander.pace;
      }
      for (const float error : series[0].errors)
        scales(Scale::usual_unrest, tag) += std::abs(error) / series[0].count;
    }
  });
  // Where most tags wander, the others have just not done so yet.
  const auto watched = static_cast<float>(std::ranges::count_if(history.spans, &TagSpan::is_watched));
  for (const std::size_t row : {Scale::dynamic_pace, Scale::static_pace}) {
    const auto paces = scales.row(row);
    const float mean = std::reduce(paces.begin(), paces.end()) / std::max(watched, 1.0F);
    for (float& pace : paces) pace = std::max(pace, mean);
  }
  return scales;
}

}  // namespace mife
