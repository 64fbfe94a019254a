#include "core/mi/measuring_kernel.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/mi/measuring_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<Floats> ints;

HWY_INLINE Vector all(float value) {
  return hn::Set(floats, value);
}

HWY_INLINE Vector load_counts(const std::uint16_t* counts) {
  return hn::ConvertTo(floats, hn::PromoteTo(ints, hn::Load(hn::Rebind<std::uint16_t, Floats>(), counts)));
}

HWY_INLINE Vector load_counts(const std::uint32_t* counts) {
  return hn::ConvertTo(floats, hn::BitCast(ints, hn::Load(hn::RebindToUnsigned<Floats>(), counts)));
}

// A group's tables, added up along either tag. That is done in whole numbers, of which a vector holds more.
template <class Count>
struct alignas(cache_line_bytes) Margins {
  using Lanes = std::array<Count, group_size>;

  std::array<Lanes, max_bins> rows;
  std::array<Lanes, max_bins> columns;

  HWY_INLINE Margins(const Count* counts, std::size_t bins, std::size_t row_size) {
    constexpr hn::CappedTag<Count, group_size> whole;
    for (std::size_t lane = 0; lane < group_size; lane += hn::Lanes(whole)) {
      for (std::size_t line = 0; line < bins; ++line) {
        auto row = hn::Zero(whole);
        auto column = hn::Zero(whole);
        for (std::size_t cell = 0; cell < bins; ++cell) {
          row = hn::Add(row, hn::Load(whole, counts + (line * row_size) + (cell * tile_size) + lane));
          column = hn::Add(column, hn::Load(whole, counts + (cell * row_size) + (line * tile_size) + lane));
        }
        hn::Store(row, whole, &rows[line][lane]);
        hn::Store(column, whole, &columns[line][lane]);
      }
    }
  }
};

// The sum of n * log2(n / 2^shift) over some counts. Without the shift, a long table would lose digits.
HWY_INLINE Vector sum_n_log_n(const auto* counts, std::size_t count, std::size_t step, int shift) {
  Vector sum = hn::Zero(floats);
  for (std::size_t index = 0; index < count; ++index) {
    const Vector n = load_counts(counts + (index * step));
    sum = hn::MulAdd(n, fast_log2(n, shift), sum);
  }
  return sum;
}

// Of the bin numbers of the rows that are counted.
HWY_INLINE Vector sum_of_bins(const auto* counts, std::size_t bins, std::size_t step) {
  Vector sum = hn::Zero(floats);
  for (std::size_t bin = 1; bin < bins; ++bin)
    sum = hn::MulAdd(load_counts(counts + (bin * step)), all(static_cast<float>(bin)), sum);
  return sum;
}

// One tag of a pair, over the rows in which both have a value.
struct Margin {
  Vector rows;
  Vector freedom;  // Occupied bins, less one.
};

HWY_INLINE Margin margin_of(const auto* counts, std::size_t bins) {
  Margin margin{hn::Zero(floats), all(-1)};
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const Vector n = load_counts(counts + (bin * group_size));
    margin = {hn::Add(margin.rows, n), hn::Add(margin.freedom, hn::Min(n, all(1)))};
  }
  return margin;
}

template <class Count>
HWY_INLINE void measure_lanes(const Measuring& how, std::size_t bins, const Count* counts, float* measures,
                              float* shared_rows) {
  constexpr float least_entropy_bits = 1e-4F;
  const std::size_t row_size = round_up(bins, bins_per_plane) * tile_size;
  const int shift = std::bit_width(how.rows / bins);
  const Margins margins(counts, bins, row_size);
  for (std::size_t lane = 0; lane < group_size; lane += hn::Lanes(floats)) {
    const Count* const rows = &margins.rows[0][lane];
    const Count* const columns = &margins.columns[0][lane];
    const Margin one = margin_of(rows, bins);
    const Vector freedom = hn::Mul(one.freedom, margin_of(columns, bins).freedom);
    const auto defined = hn::And(hn::Gt(freedom, all(0)), hn::Gt(one.rows, all(0)));
    if (shared_rows != nullptr) hn::Store(one.rows, floats, shared_rows + lane);

    const Vector per_row = hn::Div(all(1), hn::Max(one.rows, all(1)));
    const Vector log_rows = fast_log2(one.rows, shift);
    Vector joint = hn::Zero(floats);
    for (std::size_t a = 0; a < bins; ++a)
      joint = hn::Add(joint, sum_n_log_n(counts + (a * row_size) + lane, bins, tile_size, shift));
    const Vector entropy = hn::NegMulAdd(sum_n_log_n(rows, bins, group_size, shift), per_row, log_rows);
    const Vector other_entropy =
        hn::NegMulAdd(sum_n_log_n(columns, bins, group_size, shift), per_row, log_rows);
    const Vector mi =
        hn::Min(hn::Sub(hn::Add(entropy, other_entropy), hn::NegMulAdd(joint, per_row, log_rows)),
                hn::Min(entropy, other_entropy));
    if (how.measure == Measure::bits) {
      hn::Store(hn::IfThenElseZero(defined, hn::Max(mi, all(0))), floats, measures + lane);
      continue;
    }

    const Vector bias = hn::Mul(hn::Mul(freedom, all(std::numbers::log2e_v<float> / 2)), per_row);
    // The correction is too small for a pair with fewer rows than cells, so such a pair fades in.
    const auto enough_rows = static_cast<float>(std::min<std::uint64_t>(bins * bins, how.rows));
    const Vector trust = hn::Min(hn::Mul(one.rows, all(1 / enough_rows)), all(1));
    const Vector scale = hn::Sqrt(
        hn::Mul(hn::Max(entropy, all(least_entropy_bits)), hn::Max(other_entropy, all(least_entropy_bits))));
    const Vector size = hn::Div(hn::Mul(trust, hn::Max(hn::Sub(mi, bias), all(0))), scale);
    Vector moment = hn::Zero(floats);
    for (std::size_t a = 1; a < bins; ++a)
      moment = hn::MulAdd(sum_of_bins(counts + (a * row_size) + lane, bins, tile_size),
                          all(static_cast<float>(a)), moment);
    const Vector means = hn::Mul(hn::Mul(sum_of_bins(rows, bins, group_size), per_row),
                                 hn::Mul(sum_of_bins(columns, bins, group_size), per_row));
    // A covariance within rounding of zero counts as positive, whichever tag is named first.
    const auto is_negative = hn::Lt(hn::MulSub(moment, per_row, means), all(-2e-5F));
    hn::Store(hn::IfThenElseZero(defined, hn::IfThenElse(is_negative, hn::Neg(size), size)), floats,
              measures + lane);
  }
}

void measure_short(const Measuring& how, const std::uint16_t* counts, float* measures, float* shared_rows) {
  constexpr std::size_t usual_bins = 8;  // As a constant, it lets the loops unroll.
  if (how.bins == usual_bins) return measure_lanes(how, usual_bins, counts, measures, shared_rows);
  measure_lanes(how, how.bins, counts, measures, shared_rows);
}

void measure_long(const Measuring& how, const std::uint32_t* counts, float* measures, float* shared_rows) {
  measure_lanes(how, how.bins, counts, measures, shared_rows);
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(measure_short);
HWY_EXPORT(measure_long);

void measure_group(const Measuring& how, const std::uint16_t* counts, float* measures, float* shared_rows) {
  HWY_DYNAMIC_DISPATCH(measure_short)(how, counts, measures, shared_rows);
}

void measure_group(const Measuring& how, const std::uint32_t* counts, float* measures, float* shared_rows) {
  HWY_DYNAMIC_DISPATCH(measure_long)(how, counts, measures, shared_rows);
}

}  // namespace mife
#endif
