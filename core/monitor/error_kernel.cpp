#include "core/monitor/error_kernel.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/monitor/error_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector add_term(Vector sum, float weight, Vector term) {
  return hn::MulAdd(hn::Set(floats, weight), term, sum);
}

// A lane is a row, so a row's errors do not depend on its place in the block.
void errors_of(const Block& block, std::size_t tag, const Regression& regression, const TagSpan* spans,
               TagErrors& errors) {
  const float* const fixed = regression.static_weights.data();
  const float* const dynamic = regression.dynamic_weights.data();
  for (std::size_t row = 0; row < block.rows; row += hn::Lanes(floats)) {
    const float* const own = block.series(tag) + row;
    const float* const own_lags = dynamic + Regression::lag_term(Regression::most_partners);
    // Several sums, so that none waits for another.
    Vector fixed_line = hn::Set(floats, fixed[0]);
    Vector fixed_bends = hn::Zero(floats);
    Vector line = hn::Set(floats, dynamic[0]);
    Vector bends = hn::Zero(floats);
    Vector newer = add_term(hn::Zero(floats), own_lags[0], hn::LoadU(floats, own - 1));
    Vector older = add_term(hn::Zero(floats), own_lags[1], hn::LoadU(floats, own - 2));
    for (std::size_t place = 0; place < regression.partners.size(); ++place) {
      const float* const series = block.series(regression.partners[place]) + row;
      const auto& ends = spans[regression.partners[place]].bends;
      const Vector now = hn::Load(floats, series);
      const Vector low = hn::Clamp(now, hn::Set(floats, ends[0]), hn::Set(floats, ends[1]));
      const Vector high = hn::Clamp(now, hn::Set(floats, ends[2]), hn::Set(floats, ends[3]));
      const std::size_t term = Regression::now_term(place);
      fixed_line = add_term(fixed_line, fixed[term], now);
      fixed_bends = add_term(add_term(fixed_bends, fixed[term + 1], low), fixed[term + 2], high);
      line = add_term(line, dynamic[term], now);
      bends = add_term(add_term(bends, dynamic[term + 1], low), dynamic[term + 2], high);
      newer = add_term(newer, dynamic[Regression::lag_term(place)], hn::LoadU(floats, series - 1));
      older = add_term(older, dynamic[Regression::lag_term(place) + 1], hn::LoadU(floats, series - 2));
    }
    const Vector actual = hn::Load(floats, own);
    hn::Store(hn::Sub(actual, hn::Add(fixed_line, fixed_bends)), floats, &errors.fixed[row]);
    hn::Store(hn::Sub(actual, hn::Add(hn::Add(line, bends), hn::Add(newer, older))), floats,
              &errors.dynamic[row]);
  }
}

// Each doubt adds to the errors' variance of 1 by the square of its reach.
void trust_of(const Block& block, std::size_t tag, const Regression& regression, const TagErrors& errors,
              float static_gain, const float* reach, float* trust) {
  // A curve is known only where there were many rows, and may be off by a share of the way beyond.
  constexpr float known = 1.5;
  constexpr float share = 0.3;
  constexpr float furthest = 3;  // So that a stop still shows.
  const Vector one = hn::Set(floats, 1);
  for (std::size_t row = 0; row < block.rows; row += hn::Lanes(floats)) {
    const Vector out =
        hn::AbsDiff(hn::Load(floats, block.series(tag) + row), hn::Load(floats, &errors.fixed[row]));
    const Vector beyond =
        hn::Clamp(hn::Sub(out, hn::Set(floats, known)), hn::Zero(floats), hn::Set(floats, furthest));
    const Vector off = hn::Mul(beyond, hn::Set(floats, share * static_gain));
    Vector variance = hn::MulAdd(off, off, one);
    Vector own = hn::Zero(floats);
    if (block.has_doubt()) {
      own = hn::Load(floats, block.doubt.row(tag).data() + row);
      variance = add_term(variance, reach[Regression::most_partners], hn::Abs(own));
      for (std::size_t place = 0; place < regression.partners.size(); ++place) {
        const float* const doubt = block.doubt.row(regression.partners[place]).data() + row;
        variance = add_term(variance, reach[place], hn::Abs(hn::Load(floats, doubt)));
      }
    }
    hn::StoreU(hn::IfThenZeroElse(hn::Lt(own, hn::Zero(floats)), hn::Div(one, hn::Sqrt(variance))), floats,
               trust + row);
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(errors_of);
HWY_EXPORT(trust_of);

void find_errors(const Block& block, std::size_t tag, const Regression& regression,
                 std::span<const TagSpan> spans, TagErrors& errors) {
  HWY_DYNAMIC_DISPATCH(errors_of)(block, tag, regression, spans.data(), errors);
}

void find_trust(const Block& block, std::size_t tag, const Regression& regression, const TagErrors& errors,
                float dynamic_gain, float static_gain, TagErrors::Series& trust) {
  const auto size_of = [](const float* weights, std::size_t count) {
    float sum = 0;
    for (const float weight : std::span(weights, count)) sum += std::abs(weight);
    return sum;
  };
  std::array<float, Regression::most_partners + 1> reach{};
  for (std::size_t place = 0; place < reach.size() && block.has_doubt(); ++place) {
    float dynamic = size_of(&regression.dynamic_weights[Regression::lag_term(place)], Regression::lags);
    float fixed = 0;
    if (place < Regression::most_partners) {
      dynamic += size_of(&regression.dynamic_weights[Regression::now_term(place)], 3);
      fixed = size_of(&regression.static_weights[Regression::now_term(place)], 3);
    }
    const float most = std::max(dynamic * dynamic_gain, fixed * static_gain);
    reach[place] = most * most;
  }
  HWY_DYNAMIC_DISPATCH(trust_of)(block, tag, regression, errors, static_gain, reach.data(), trust.data());
}

void BlockErrors::find(const Block& block, const MonitorModel& model,
                       std::span<const Regression> regressions) {
  if (dynamic.columns() != model.tags()) dynamic = fixed = trust = Matrix(0, model.tags());
  dynamic.resize_rows(block.rows);
  fixed.resize_rows(block.rows);
  trust.resize_rows(block.rows);
  TagErrors errors;
  TagErrors::Series trusted;
  const std::size_t stride = dynamic.stride();
  for (std::size_t tag = 0; tag < model.tags() && block.rows > 0; ++tag) {
    find_errors(block, tag, regressions[tag], model.spans, errors);
    find_trust(block, tag, regressions[tag], errors, model.scales(Scale::dynamic_gain, tag),
               model.scales(Scale::static_gain, tag), trusted);
    float* const dynamic_column = &dynamic(0, tag);
    float* const fixed_column = &fixed(0, tag);
    float* const trust_column = &trust(0, tag);
    for (std::size_t row = 0, rows = block.rows; row < rows; ++row) {
      dynamic_column[row * stride] = errors.dynamic[row];
      fixed_column[row * stride] = errors.fixed[row];
      trust_column[row * stride] = trusted[row];
    }
  }
}

}  // namespace mife
#endif
