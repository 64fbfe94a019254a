#include "core/mi/pooling_kernel.h"

#include <algorithm>
#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/mi/pooling_kernel.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

// Added to every cell in every window. That keeps their logarithm finite, and slow subnormal numbers away.
constexpr float least_share = 1e-24F;
constexpr float least_square = 1e-30F;
constexpr float least_pair_share = 1e-12F;
constexpr float least_occupied_share = 1e-7F;
constexpr float least_entropy_bits = 1e-4F;

HWY_INLINE Vector all(float value) {
  return hn::Set(floats, value);
}

struct Sums {
  std::array<Vector, max_bins> rows;
  std::array<Vector, max_bins> columns;
  Vector plogp;
  Vector moment;  // The sum of a * b * share.
  Vector counted;
};

HWY_INLINE void add_counts(const Pooling& pooling, std::size_t bins, const std::uint16_t* counts,
                           float* table, Sums& sums) {
  constexpr hn::Rebind<std::uint16_t, Floats> words;
  constexpr hn::RebindToSigned<Floats> ints;
  const std::size_t row_size = round_up(bins, bins_per_plane) * tile_size;
  const Vector keep = all(pooling.keep);
  const Vector gain = all(pooling.gain);
  Vector plogp = hn::Zero(floats);
  Vector moment = hn::Zero(floats);
  auto counted = hn::Zero(ints);
  for (std::size_t b = 0; b < bins; ++b) sums.columns[b] = hn::Zero(floats);
  for (std::size_t a = 0; a < bins; ++a) {
    Vector row = hn::Zero(floats);
    Vector row_moment = hn::Zero(floats);
    Vector row_plogp = hn::Zero(floats);
    // Backwards, so that adding up the running sum gives each cell b times.
#pragma GCC unroll 8
    for (std::size_t b = bins; b-- > 0;) {
      float* cell = table + (((a * bins) + b) * group_size);
      hwy::Prefetch(cell + (2 * group_table_floats(bins)));
      const auto count = hn::PromoteTo(ints, hn::Load(words, counts + (a * row_size) + (b * tile_size)));
      const Vector kept = hn::MulAdd(keep, hn::Load(floats, cell), all(least_share));
      const Vector share = hn::MulAdd(gain, hn::ConvertTo(floats, count), kept);
      hn::Store(share, floats, cell);
      counted = hn::Add(counted, count);
      row_plogp = hn::MulAdd(share, fast_log2(share), row_plogp);
      row_moment = hn::Add(row_moment, row);
      row = hn::Add(row, share);
      sums.columns[b] = hn::Add(sums.columns[b], share);
    }
    sums.rows[a] = row;
    plogp = hn::Add(plogp, row_plogp);
    moment = hn::MulAdd(all(static_cast<float>(a)), row_moment, moment);
  }
  sums.plogp = plogp;
  sums.moment = moment;
  sums.counted = hn::ConvertTo(floats, counted);
}

// One tag of a pair, over the rows in which both have a value.
struct Margin {
  Vector entropy;
  Vector mean_bin;
  Vector freedom;  // Occupied bins, less one.
};

HWY_INLINE Margin margin_of(const std::array<Vector, max_bins>& shares, std::size_t bins, Vector per_total) {
  Margin margin{hn::Zero(floats), hn::Zero(floats), all(-1)};
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const Vector p = hn::Mul(shares[bin], per_total);
    margin.entropy = hn::NegMulAdd(p, fast_log2(p), margin.entropy);
    margin.mean_bin = hn::MulAdd(p, all(static_cast<float>(bin)), margin.mean_bin);
    margin.freedom =
        hn::Add(margin.freedom, hn::IfThenElseZero(hn::Gt(p, all(least_occupied_share)), all(1)));
  }
  return margin;
}

HWY_INLINE Vector measure(const Pooling& pooling, std::size_t bins, const Sums& sums, Vector squares) {
  Vector total = hn::Zero(floats);
  for (std::size_t a = 0; a < bins; ++a) total = hn::Add(total, sums.rows[a]);
  const Vector per_total = hn::Div(all(1), total);
  const Margin one = margin_of(sums.rows, bins, per_total);
  const Margin other = margin_of(sums.columns, bins, per_total);
  const Vector joint_entropy = hn::NegMulAdd(sums.plogp, per_total, fast_log2(total));
  const Vector freedom = hn::Mul(one.freedom, other.freedom);
  const auto defined = hn::And(hn::Gt(freedom, all(0)), hn::Gt(total, all(least_pair_share)));
  const Vector mi = hn::Min(hn::Sub(hn::Add(one.entropy, other.entropy), joint_entropy),
                            hn::Min(one.entropy, other.entropy));
  if (pooling.measure == Measure::bits) return hn::IfThenElseZero(defined, hn::Max(mi, all(0)));

  const Vector evidence =
      hn::Min(hn::Div(hn::Mul(total, total), squares), hn::Mul(total, all(pooling.weight)));
  const Vector bias =
      hn::Div(hn::Mul(freedom, all(std::numbers::log2e_v<float> / 2)), hn::Max(evidence, all(1)));
  // The correction is too small for a pair with fewer rows than cells, so such a pair fades in.
  const float enough_rows = std::min(static_cast<float>(bins * bins), pooling.weight);
  const Vector trust = hn::Min(hn::Mul(evidence, all(1 / enough_rows)), all(1));
  const Vector scale = hn::Sqrt(hn::Mul(hn::Max(one.entropy, all(least_entropy_bits)),
                                        hn::Max(other.entropy, all(least_entropy_bits))));
  const Vector size = hn::Div(hn::Mul(trust, hn::Max(hn::Sub(mi, bias), all(0))), scale);
  // A covariance within rounding of zero counts as positive, whichever tag is named first.
  const Vector covariance = hn::MulSub(sums.moment, per_total, hn::Mul(one.mean_bin, other.mean_bin));
  return hn::IfThenElseZero(defined, hn::IfThenElse(hn::Lt(covariance, all(-2e-5F)), hn::Neg(size), size));
}

HWY_INLINE void pool_with(const Pooling& pooling, std::size_t bins, const std::uint16_t* counts,
                          float* tables, float* measures) {
  for (std::size_t lane = 0; lane < group_size; lane += hn::Lanes(floats)) {
    Sums sums;
    add_counts(pooling, bins, counts + lane, tables + lane, sums);
    float* stored = tables + (bins * bins * group_size) + lane;
    const Vector kept = hn::Mul(all(pooling.keep * pooling.keep), hn::Load(floats, stored));
    const Vector squares =
        hn::Max(hn::MulAdd(all(pooling.gain * pooling.gain), sums.counted, kept), all(least_square));
    hn::Store(squares, floats, stored);
    hn::Store(measure(pooling, bins, sums, squares), floats, measures + lane);
  }
}

void pool_lanes(const Pooling& pooling, const std::uint16_t* counts, float* tables, float* measures) {
  constexpr std::size_t usual_bins = 8;  // As a constant, it lets the sums stay in registers.
  if (pooling.bins == usual_bins) return pool_with(pooling, usual_bins, counts, tables, measures);
  pool_with(pooling, pooling.bins, counts, tables, measures);
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(pool_lanes);

void pool_group(const Pooling& pooling, const std::uint16_t* counts, float* tables, float* measures) {
  HWY_DYNAMIC_DISPATCH(pool_lanes)(pooling, counts, tables, measures);
}

}  // namespace mife
#endif
