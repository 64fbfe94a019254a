#include "core/monitor/block.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mife {
namespace {

constexpr std::size_t lags = Regression::lags;
constexpr float most_doubt = 2;  // Between two values that have nothing to do with each other.

}  // namespace

void BlockMaker::make(RowsView rows, std::span<const TagSpan> spans, Block& block) {
  constexpr double furthest = 1e4;
  values_.resize(lags * spans.size());
  doubt_.resize(lags * spans.size(), most_doubt);
  block.rows = rows.size();
  block.doubt.resize_rows(0);
  if (block.values.rows() != spans.size())
    block.values = Matrix(spans.size(), Block::first + Block::most_rows);
  for (std::size_t tag = 0; tag < spans.size(); ++tag) {
    const TagSpan& span = spans[tag];
    float* const series = &block.values(tag, Block::first);
    if (!span.is_watched()) {
      std::fill_n(series - lags, lags + block.rows, 0);
      continue;
    }
    double sum = 0;
    for (std::size_t row = 0; row < block.rows; ++row) {
      const double value = rows.at(row, tag);
      const double nan_if_missing = value - value;  // NOLINT(misc-redundant-expression)
      sum += nan_if_missing;
      series[row] = static_cast<float>(
          std::min(std::max((value - span.centre) * span.gain, -furthest), furthest) + nan_if_missing);
    }
    std::copy_n(&values_[lags * tag], lags, series - lags);
    if (sum != 0 || doubt_[lags * tag] + doubt_[(lags * tag) + 1] > 0) hold_gaps(tag, span, block);
    std::copy_n(series + block.rows - lags, lags, &values_[lags * tag]);
  }
}

void BlockMaker::hold_gaps(std::size_t tag, const TagSpan& span, Block& block) {
  constexpr float least_step = 1e-3;
  if (block.doubt.columns() == 0) block.doubt = Matrix(0, Block::most_rows);
  block.doubt.resize_rows(block.values.rows());
  float* const series = &block.values(tag, Block::first);
  float& older = doubt_[lags * tag];
  float& newer = doubt_[(lags * tag) + 1];
  for (std::size_t row = 0; row < block.rows; ++row) {
    const bool is_missing = std::isnan(series[row]);
    // A transmitter often gives a wild value as it dies.
    const float last = *(series + row - 1);
    if (is_missing) series[row] = std::min(std::max(last, span.bends[0]), span.bends[3]);
    const float moved =
        std::abs(last - series[row]) + (newer == 0 ? std::abs(last - *(series + row - 2)) : 0);
    const float apart = std::sqrt(newer) + std::max({static_cast<float>(span.step), moved, least_step});
    // What a value is off by in a long gap adds up in the smoothed views, so its doubt goes on growing.
    const float grown = std::min(1.25F * newer, 100 * most_doubt);
    const float now = is_missing ? std::max(std::min(apart * apart, most_doubt), grown) : 0;
    block.doubt(tag, row) = is_missing ? -std::max(now, older) : std::max(newer, older);
    older = std::exchange(newer, now);
  }
}

void BlockMaker::break_off() {
  std::ranges::fill(doubt_, most_doubt);
}

void BlockMaker::make_last(RowsView rows, std::size_t count, std::span<const TagSpan> spans, Block& block) {
  const std::size_t first = rows.size() - std::min(count, rows.size());
  const std::size_t before = std::min(first, lags);
  make(rows.slice(first - before, before), spans, block);
  make(rows.slice(first, rows.size() - first), spans, block);
}

Block block_ending(RowsView rows, std::span<const TagSpan> spans, std::size_t count) {
  Block block;
  BlockMaker().make_last(rows, count, spans, block);
  return block;
}

}  // namespace mife
