#include "core/monitor/view_kernel.h"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/monitor/view_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector softened(Vector error) {
  const Vector size = hn::Mul(hn::Abs(error), hn::Set(floats, 1.0F / 3));
  const Vector root = hn::Sqrt(hn::MulAdd(size, size, hn::Set(floats, 1)));
  const Vector log = hn::Mul(fast_log2(hn::Add(size, root)), hn::Set(floats, 3 * std::numbers::ln2_v<float>));
  return hn::CopySign(log, error);
}

HWY_INLINE Vector within(Vector value, float most) {
  return hn::Clamp(value, hn::Set(floats, -most), hn::Set(floats, most));
}

// Some tags' part of one row.
struct Lanes {
  const float* scales;
  float* tracks;
  std::size_t stride;
  Vector trust;

  HWY_INLINE Vector scale(std::size_t row) const { return hn::Load(floats, scales + (row * stride)); }
  HWY_INLINE Vector track(std::size_t row) const { return hn::Load(floats, tracks + (row * stride)); }
  HWY_INLINE Vector set(std::size_t row, Vector value) const {
    hn::Store(value, floats, tracks + (row * stride));
    return value;
  }

  // The offset keeps a track that decays from becoming denormal, which is slow.
  HWY_INLINE Vector smooth(std::size_t row, Vector value, float weight) const {
    const Vector before = track(row);
    const Vector change = hn::Sub(hn::Add(value, hn::Set(floats, 1e-15F)), before);
    return set(row, hn::MulAdd(hn::Set(floats, weight), change, before));
  }

  // `kind` is 0 for the dynamic error, and 1 for the static one.
  HWY_INLINE Vector beyond_baseline(const float* error, std::size_t kind, const ViewStep& step) const {
    constexpr float furthest = 1e6;
    const Vector scaled =
        within(hn::Mul(hn::Load(floats, error), scale(Scale::dynamic_gain + kind)), furthest);
    const Vector baseline = track(Track::dynamic_baseline + kind);
    const Vector anchor =
        step.is_quiet ? set(Track::dynamic_anchor + kind, baseline) : track(Track::dynamic_anchor + kind);
    const Vector band = hn::MulAdd(scale(Scale::dynamic_pace + kind), hn::Set(floats, step.paces),
                                   hn::Set(floats, step.slack));
    const Vector beyond = hn::Sub(scaled, baseline);
    const Vector moved = hn::MulAdd(hn::Mul(beyond, trust), hn::Set(floats, step.weight_32), baseline);
    set(Track::dynamic_baseline + kind, hn::Clamp(moved, hn::Sub(anchor, band), hn::Add(anchor, band)));
    return hn::Mul(beyond, trust);
  }

  // A level far out, or a nearer one that was reached in a step.
  HWY_INLINE Vector sensor(Vector error, const ViewStep& step) const {
    const Vector level = within(hn::Mul(error, scale(Scale::level_gain)), furthest_level);
    const Vector fast = smooth(Track::level_2, level, 0.5F);
    const Vector jump = hn::AbsDiff(fast, smooth(Track::level_32, level, step.weight_32));
    return hn::Max(hn::Abs(fast), hn::Mul(hn::Min(hn::Abs(fast), jump), scale(Scale::step_gain)));
  }
};

ViewSums advance(const BlockErrors& errors, std::size_t row, const Matrix& scales, const ViewStep& given,
                 Matrix& tracks) {
  const ViewStep step = given;
  const float* const dynamic_errors = errors.dynamic.row(row).data();
  const float* const static_errors = errors.fixed.row(row).data();
  const float* const trust = errors.trust.row(row).data();
  std::array<Vector, view_count> squares;
  squares.fill(hn::Zero(floats));
  Vector sensor = hn::Zero(floats);
  const std::size_t tags = tracks.columns();
  Lanes lanes{scales.view().data, &tracks(0, 0), tracks.stride()};
  for (std::size_t tag = 0; tag < tags; tag += hn::Lanes(floats)) {
    lanes.trust = hn::Load(floats, trust + tag);
    const Vector dynamic = softened(lanes.beyond_baseline(dynamic_errors + tag, 0, step));
    const Vector hard = lanes.beyond_baseline(static_errors + tag, 1, step);
    const Vector fixed = softened(hard);
    const Vector unrest = hn::Mul(hn::Sub(hn::Abs(dynamic), lanes.scale(Scale::usual_unrest)), lanes.trust);
    const std::array views{lanes.set(dynamic_now, dynamic),
                           lanes.set(static_now, fixed),
                           lanes.smooth(dynamic_8, dynamic, step.weight_8),
                           lanes.smooth(static_8, fixed, step.weight_8),
                           lanes.smooth(unrest_8, unrest, step.weight_8),
                           lanes.smooth(dynamic_32, dynamic, step.weight_32),
                           lanes.smooth(unrest_32, unrest, step.weight_32)};
#pragma GCC unroll 8
    for (std::size_t view = 0; view < view_count; ++view) {
      const Vector scaled = hn::Mul(views[view], lanes.scale(Scale::view_gain + view));
      squares[view] = hn::MulAdd(scaled, scaled, squares[view]);
    }
    lanes.smooth(Track::hard_8, hard, step.weight_8);
    sensor = hn::Max(sensor, lanes.sensor(hard, step));
    lanes.scales += hn::Lanes(floats);
    lanes.tracks += hn::Lanes(floats);
  }
  ViewSums sums{.sensor = hn::GetLane(hn::MaxOfLanes(floats, sensor))};
#pragma GCC unroll 8
  for (std::size_t view = 0; view < view_count; ++view)
    sums.squares[view] = hn::GetLane(hn::SumOfLanes(floats, squares[view]));
  return sums;
}

void soften_all(float* errors, std::size_t count) {
  for (std::size_t index = 0; index < count; index += hn::Lanes(floats))
    hn::StoreU(softened(hn::LoadU(floats, errors + index)), floats, errors + index);
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(advance);
HWY_EXPORT(soften_all);

ViewSums advance_views(const BlockErrors& errors, std::size_t row, const Matrix& scales, const ViewStep& step,
                       Matrix& tracks) {
  return HWY_DYNAMIC_DISPATCH(advance)(errors, row, scales, step, tracks);
}

void soften(std::span<float> errors) {
  HWY_DYNAMIC_DISPATCH(soften_all)(errors.data(), errors.size());
}

}  // namespace mife
#endif
