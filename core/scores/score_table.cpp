#include "core/scores/score_table.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/scores/score_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/support/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mife::HWY_NAMESPACE {
namespace {

using Group = ScoreTable::Group;

// Writes the positions of at least so many tags, with NaN for a missing value.
HWY_INLINE void write_positions(const Group& group, const double* values, std::size_t tags,
                                float* positions) {
  constexpr hn::CappedTag<double, group_size> doubles;
  constexpr hn::Rebind<float, decltype(doubles)> narrow;
  for (std::size_t lane = 0; lane < tags; lane += hn::Lanes(doubles)) {
    const auto value = hn::LoadU(doubles, values + lane);
    const auto offset = hn::Sub(value, hn::Load(doubles, &group.centre[lane]));
    const auto position = hn::Clamp(hn::Mul(offset, hn::Load(doubles, &group.gain[lane])),
                                    hn::Set(doubles, -position_cap), hn::Set(doubles, position_cap));
    const auto marked = hn::Add(position, hn::Sub(value, value));  // NaN unless it is finite.
    hn::Store(hn::DemoteTo(narrow, marked), narrow, positions + lane);
  }
}

// Every segment adds the part of its rise that the position has passed. That needs no search, and
// no gather, which is slower than the additions.
HWY_INLINE Vector score_of(const Group& group, std::size_t lane, Vector position) {
  Vector reached = hn::Load(floats, &group.knots[0][lane]);
  const Vector within = hn::Max(position, reached);
  Vector score = hn::Load(floats, &group.first_score[lane]);
  Vector other_half = hn::Zero(floats);
  for (std::size_t knot = 1; knot + 1 < group.knot_count; knot += 2) {
    const Vector middle = hn::Min(within, hn::Load(floats, &group.knots[knot][lane]));
    score = hn::MulAdd(hn::Sub(middle, reached), hn::Load(floats, &group.slopes[knot][lane]), score);
    reached = hn::Min(within, hn::Load(floats, &group.knots[knot + 1][lane]));
    other_half =
        hn::MulAdd(hn::Sub(reached, middle), hn::Load(floats, &group.slopes[knot + 1][lane]), other_half);
  }
  score = hn::Add(score, other_half);
  const Vector beyond = hn::Sub(position, reached);
  const Vector tail = fast_log2(hn::Add(hn::Abs(beyond), hn::Set(floats, 1)));
  score = hn::MulAdd(hn::CopySignToAbs(tail, beyond), hn::Set(floats, std::numbers::ln2_v<float>), score);
  return hn::IfThenElse(hn::Gt(hn::Load(floats, &group.linear[lane]), hn::Zero(floats)), position, score);
}

void score_group(const Group& group, RowsView rows, std::size_t first_tag, std::size_t end_tag, float* scores,
                 std::size_t stride, ScoreTable::Wild wild) {
  const std::size_t row_count = rows.size();
  const std::size_t tags = std::min(group_size, end_tag - first_tag);
  std::array<double, group_size> last_tags{};
  last_tags.fill(missing);
  for (std::size_t row = 0; row < row_count; ++row) {
    const double* values = &rows.values[(row * rows.tags) + first_tag];
    // Spare lanes read on into the next row, if there is one.
    if (values + group_size > rows.values.data() + rows.values.size())
      values = std::copy_n(values, tags, last_tags.data()) - tags;
    write_positions(group, values, tags, scores + (row * stride));
  }
  for (std::size_t lane = 0; lane < tags; lane += hn::Lanes(floats)) {
    const auto kinds = std::span(group.linear).subspan(lane, std::min(hn::Lanes(floats), tags - lane));
    const bool is_linear = std::ranges::all_of(kinds, std::identity());
    const auto is_spare = hn::Not(hn::FirstN(floats, tags - lane));
    const auto limit = [&](std::size_t which) { return &group.limits[which][lane]; };
    const Vector lowest = hn::Load(floats, limit(1));
    const Vector highest = hn::Load(floats, limit(2));
    const bool hides_wild = wild == ScoreTable::Wild::as_missing;
    const Vector under = hides_wild ? hn::Set(floats, missing_score) : hn::Sub(lowest, hn::Set(floats, 1));
    const Vector over = hides_wild ? hn::Set(floats, missing_score) : hn::Add(highest, hn::Set(floats, 1));
    for (std::size_t row = 0; row < row_count; ++row) {
      float* const place = scores + (row * stride) + lane;
      const Vector position = hn::Load(floats, place);
      const auto absent = hn::Or(hn::IsNaN(position), is_spare);
      Vector score = is_linear ? position : score_of(group, lane, hn::IfThenZeroElse(absent, position));
      score = hn::Add(hn::Clamp(score, lowest, highest), hn::Zero(floats));  // Never minus zero.
      score = hn::IfThenElse(hn::Lt(position, hn::Load(floats, limit(0))), under, score);
      score = hn::IfThenElse(hn::Gt(position, hn::Load(floats, limit(3))), over, score);
      hn::Store(hn::IfThenElse(absent, hn::Set(floats, missing_score), score), floats, place);
    }
  }
  for (std::size_t lane = round_up(tags, hn::Lanes(floats)); lane < group_size; lane += hn::Lanes(floats)) {
    for (std::size_t row = 0; row < row_count; ++row)
      hn::Store(hn::Set(floats, missing_score), floats, scores + (row * stride) + lane);
  }
}

}  // namespace
}  // namespace mife::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mife {

HWY_EXPORT(score_group);

void ScoreTable::grow(std::size_t tags) {
  const std::size_t before = scales_.size();
  scales_.resize(tags);
  groups_.resize(divide_up(tags, group_size));
  for (std::size_t tag = before; tag < tags; ++tag) set(tag, {});
}

std::shared_ptr<const ScoreTable> grown(std::shared_ptr<const ScoreTable> scales, std::size_t tags) {
  if (scales->tags() == tags) return scales;
  auto wider = std::make_shared<ScoreTable>(*scales);
  wider->grow(tags);
  return wider;
}

void ScoreTable::set(std::size_t tag, TagScale scale) {
  Group& group = groups_[tag / group_size];
  const std::size_t lane = tag % group_size;
  group.centre[lane] = scale.centre;
  group.gain[lane] = scale.gain;
  group.linear[lane] = scale.linear ? 1 : 0;
  group.limits[0][lane] = scale.limits.empty() ? -INFINITY : scale.limits[0];
  group.limits[1][lane] = scale.lowest_score();
  group.limits[2][lane] = scale.highest_score();
  group.limits[3][lane] = scale.limits.empty() ? INFINITY : scale.limits[3];
  group.first_score[lane] = scale.scores[0];
  for (std::size_t knot = 0; knot < max_knots; ++knot) {
    group.knots[knot][lane] = scale.knots[std::min(knot, scale.knots.size() - 1)];
    const bool ends_segment = knot > 0 && knot < scale.knots.size();
    group.slopes[knot][lane] = ends_segment ? (scale.scores[knot] - scale.scores[knot - 1]) /
                                                  (scale.knots[knot] - scale.knots[knot - 1])
                                            : 0;
  }
  group.knot_count = std::max(group.knot_count, scale.knots.size() | 1U);  // Segments are taken in twos.
  scales_[tag] = std::move(scale);
}

Matrix ScoreTable::score(RowsView rows) const {
  Matrix scores(rows.size(), tags());
  score(rows, scores, 0);
  return scores;
}

void ScoreTable::score(RowsView rows, Matrix& scores, std::size_t first_row, Wild wild) const {
  if (rows.empty()) return;
  for (std::size_t tag = 0; tag < tags(); tag += group_size) {
    HWY_DYNAMIC_DISPATCH(score_group)(groups_[tag / group_size], rows, tag, tags(), &scores(first_row, tag),
                                      scores.stride(), wild);
  }
}

void ScoreTable::store(Fields& field) {
  field(1, scales_);
  if (!field.is_loading()) return;
  groups_.assign(divide_up(tags(), group_size), {});
  for (std::size_t tag = 0; tag < tags(); ++tag) set(tag, scales_[tag]);
}

}  // namespace mife
#endif
