#include "core/monitor/block.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/monitor/block_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

// Writes a group's standard values, with NaN for a missing one, as rows of a whole group. `sums` gets a NaN
// for each tag that has any.
void standardise(RowsView rows, std::size_t first_tag, std::span<const TagSpan> spans, float* out,
                 double* sums) {
  constexpr hn::CappedTag<double, group_size> doubles;
  constexpr hn::Rebind<float, decltype(doubles)> narrow;
  constexpr std::size_t lanes = hn::MaxLanes(doubles);
  const auto furthest = hn::Set(doubles, 1e4);
  const std::size_t count = rows.size();
  for (std::size_t lane = 0; lane < spans.size(); lane += lanes) {
    std::array<double, lanes> centres{};
    std::array<double, lanes> gains{};
    std::array<double, lanes> last{};
    for (std::size_t i = 0; i < std::min(lanes, spans.size() - lane); ++i)
      std::tie(centres[i], gains[i]) = std::pair(spans[lane + i].centre, spans[lane + i].gain);
    auto sum = hn::Zero(doubles);
    for (std::size_t row = 0; row < count; ++row) {
      // Spare lanes read on into the next row, if there is one.
      const std::span<const double> rest = rows.values.subspan((row * rows.tags) + first_tag + lane);
      if (rest.size() < lanes) std::ranges::copy(rest, last.begin());
      const auto value = hn::LoadU(doubles, rest.size() < lanes ? last.data() : rest.data());
      const auto nan_if_missing = hn::Sub(value, value);
      const auto standard =
          hn::Mul(hn::Sub(value, hn::LoadU(doubles, centres.data())), hn::LoadU(doubles, gains.data()));
      sum = hn::Add(sum, nan_if_missing);
      hn::StoreU(
          hn::DemoteTo(narrow, hn::Add(hn::Clamp(standard, hn::Neg(furthest), furthest), nan_if_missing)),
          narrow, out + (row * group_size) + lane);
    }
    hn::StoreU(sum, doubles, sums + lane);
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {
namespace {

constexpr std::size_t lags = Regression::lags;
constexpr float most_doubt = 2;  // Between two values that have nothing to do with each other.

}  // namespace

HWY_EXPORT(standardise);

void each_tag_range(std::size_t tags, std::size_t rows, const Parallel& parallel,
                    const std::function<void(TagRange)>& work) {
  constexpr std::size_t job_cells = 16'384;
  const std::size_t job_tags = round_up(job_cells / std::max<std::size_t>(rows, 1), group_size);
  (tags > 2 * job_tags ? parallel : serial).for_each(divide_up(tags, job_tags), [&](std::size_t job) {
    work({job * job_tags, std::min(tags, (job + 1) * job_tags)});
  });
}

void BlockMaker::make(RowsView rows, std::span<const TagSpan> spans, Block& block, const Parallel& parallel) {
  values_.resize(lags * spans.size());
  doubt_.resize(lags * spans.size(), most_doubt);
  block.rows = rows.size();
  block.doubt.resize_rows(0);
  if (block.values.rows() != spans.size())
    block.values = Matrix(spans.size(), Block::first + Block::most_rows);
  std::vector<double> sums(round_up(spans.size(), group_size));
  each_tag_range(spans.size(), block.rows, parallel, [&](TagRange tags) {
    std::array<float, Block::most_rows * group_size> standard;
    for (std::size_t first = tags.begin; first < tags.end; first += group_size) {
      const auto group = spans.subspan(first, std::min(group_size, tags.end - first));
      HWY_DYNAMIC_DISPATCH(standardise)(rows, first, group, standard.data(), &sums[first]);
      write_transposed({standard.data(), block.rows, group.size(), group_size},
                       &block.values(first, Block::first), block.values.stride());
    }
  });
  for (std::size_t tag = 0; tag < spans.size(); ++tag) {
    const TagSpan& span = spans[tag];
    float* const series = &block.values(tag, Block::first);
    if (!span.is_watched()) {
      std::fill_n(series - lags, lags + block.rows, 0);
      continue;
    }
    std::copy_n(&values_[lags * tag], lags, series - lags);
    if (sums[tag] != 0 || doubt_[lags * tag] + doubt_[(lags * tag) + 1] > 0) hold_gaps(tag, span, block);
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
  if (!block.has_doubt()) block.doubt = {};  // The lags have had some.
  return block;
}

}  // namespace mife
#endif
