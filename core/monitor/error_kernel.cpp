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
  const float* const own_lags = dynamic + Regression::lag_term(Regression::most_partners);
  // Several vectors share each weight, and keep each other from waiting.
  constexpr std::size_t lanes = hn::MaxLanes(floats);
  constexpr std::size_t vectors = 4;
  for (std::size_t row = 0; row < block.rows; row += vectors * lanes) {
    const float* const own = block.series(tag) + row;
    std::array<Vector, vectors> by_now;
    std::array<Vector, vectors> by_all;
    const auto add_lags = [&](const float* weights, const float* series) HWY_ATTR {
      for (std::size_t lag = 0; lag < Regression::lags; ++lag) {
        for (std::size_t v = 0; v < vectors; ++v)
          by_all[v] = add_term(by_all[v], weights[lag], hn::LoadU(floats, series + (v * lanes) - lag - 1));
      }
    };
    const auto add_now = [&](std::size_t term, const float* series, const auto& bent) HWY_ATTR {
      for (std::size_t v = 0; v < vectors; ++v) {
        const Vector value = bent(hn::Load(floats, series + (v * lanes)));
        by_now[v] = add_term(by_now[v], fixed[term], value);
        by_all[v] = add_term(by_all[v], dynamic[term], value);
      }
    };
    for (std::size_t v = 0; v < vectors; ++v) {
      by_now[v] = hn::Set(floats, fixed[0]);
      by_all[v] = hn::Set(floats, dynamic[0]);
    }
    add_lags(own_lags, own);
    for (std::size_t place = 0; place < regression.partners.size(); ++place) {
      const float* const series = block.series(regression.partners[place]) + row;
      const auto& ends = spans[regression.partners[place]].bends;
      const std::size_t term = Regression::now_term(place);
      add_now(term, series, [](Vector now) HWY_ATTR { return now; });
      for (std::size_t third = 0; third < 2; ++third) {
        add_now(term + 1 + third, series, [&](Vector now) HWY_ATTR {
          return hn::Clamp(now, hn::Set(floats, ends[2 * third]), hn::Set(floats, ends[(2 * third) + 1]));
        });
      }
      add_lags(dynamic + Regression::lag_term(place), series);
    }
    for (std::size_t v = 0; v < vectors; ++v) {
      const Vector actual = hn::Load(floats, own + (v * lanes));
      hn::Store(hn::Sub(actual, by_now[v]), floats, &errors.fixed[row + (v * lanes)]);
      hn::Store(hn::Sub(actual, by_all[v]), floats, &errors.dynamic[row + (v * lanes)]);
    }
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

void BlockErrors::find(const Block& block, const MonitorModel& model, std::span<const Regression> regressions,
                       const Parallel& parallel) {
  if (dynamic.columns() != model.tags()) dynamic = fixed = trust = Matrix(0, model.tags());
  dynamic.resize_rows(block.rows);
  fixed.resize_rows(block.rows);
  trust.resize_rows(block.rows);
  if (block.rows == 0) return;
  each_tag_range(model.tags(), block.rows, parallel, [&](TagRange tags) {
    constexpr std::size_t step = sizeof(TagErrors) / sizeof(float);
    std::array<TagErrors, group_size> errors;
    std::array<TagErrors::Series, group_size> trusted;
    for (std::size_t first = tags.begin; first < tags.end; first += group_size) {
      const std::size_t count = std::min(group_size, tags.end - first);
      for (std::size_t index = 0, tag = first; index < count; ++index, ++tag) {
        find_errors(block, tag, regressions[tag], model.spans, errors[index]);
        find_trust(block, tag, regressions[tag], errors[index], model.scales(Scale::dynamic_gain, tag),
                   model.scales(Scale::static_gain, tag), trusted[index]);
      }
      write_transposed({errors[0].dynamic.data(), count, block.rows, step}, &dynamic(0, first),
                       dynamic.stride());
      write_transposed({errors[0].fixed.data(), count, block.rows, step}, &fixed(0, first), fixed.stride());
      write_transposed({trusted[0].data(), count, block.rows, Block::most_rows}, &trust(0, first),
                       trust.stride());
    }
  });
}

}  // namespace mife
#endif
