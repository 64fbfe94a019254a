// Highway compiles this header once per instruction set, hence the toggle in place of an include guard.
#if defined(MIFE_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MIFE_FLOATS_INL_H
#undef MIFE_FLOATS_INL_H
#else
#define MIFE_FLOATS_INL_H
#endif

#include <hwy/highway.h>

#include "core/support/aligned_vector.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {

// As many floats as the instruction set takes, up to a group of tags.
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, group_size>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats floats;

// log2(x) - shift, to within 5e-7 for positive, normal floats, and finite for 0. Unlike Highway's own Log2,
// it needs no division.
HWY_INLINE Vector fast_log2(Vector x, int shift = 0) {
  const hn::RebindToSigned<Floats> ints;
  const auto bits = hn::BitCast(ints, x);
  const auto exponent = hn::ConvertTo(floats, hn::Sub(hn::ShiftRight<23>(bits), hn::Set(ints, 127 + shift)));
  const auto mantissa = hn::OrAnd(hn::Set(ints, 0x3F800000), bits, hn::Set(ints, 0x007FFFFF));
  const auto t = hn::Sub(hn::BitCast(floats, mantissa), hn::Set(floats, 1.0F));
  // Minimax fit of log2(1 + t) on [0, 1), exact at t = 0.
  auto sum = hn::Set(floats, 0.015529890F);
  sum = hn::MulAdd(sum, t, hn::Set(floats, -0.079557642F));
  sum = hn::MulAdd(sum, t, hn::Set(floats, 0.194294209F));
  sum = hn::MulAdd(sum, t, hn::Set(floats, -0.325901903F));
  sum = hn::MulAdd(sum, t, hn::Set(floats, 0.473553389F));
  sum = hn::MulAdd(sum, t, hn::Set(floats, -0.720585466F));
  sum = hn::MulAdd(sum, t, hn::Set(floats, 1.442667829F));
  return hn::MulAdd(sum, t, exponent);
}

}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
