#include "core/projection/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg/dense.h"
#include "core/linalg/product.h"
#include "core/scores/explained_variance.h"

namespace mife {
namespace {

ModelSettings with_memory_for(Learner::Input input, ModelSettings settings) {
  if (input == Learner::Input::whole_file) settings.memory = settings.memory.value_or(max_memory_rows);
  return settings;
}

Matrix with_largest_entries_positive(Matrix axes) {
  for (std::size_t index = 0; index < axes.rows(); ++index) {
    const auto axis = axes.row(index);
    if (*std::ranges::max_element(axis, {}, [](float entry) { return std::abs(entry); }) >= 0) continue;
    for (float& entry : axis) entry = -entry;
  }
  return axes;
}

// Of a row's scores, on average: the sum of squares, and the part of it that these orthonormal axes hold.
double mean_square(const Matrix& scores) {
  return sum_of_squares(scores) / static_cast<double>(scores.rows());
}
double mean_held(const Matrix& scores, const Matrix& axes, const Parallel& parallel) {
  return mean_square(product(scores, axes.transposed(), parallel));
}

std::vector<float> held_by_tag(const Matrix& scores, const Matrix& axes, const Parallel& parallel) {
  const Matrix weighted = product(gram_of(product(scores, axes.transposed(), parallel)), axes);
  std::vector<float> held(axes.columns());
  for (std::size_t axis = 0; axis < axes.rows(); ++axis) {
    for (std::size_t tag = 0; tag < held.size(); ++tag)
      held[tag] += weighted(axis, tag) * axes(axis, tag) / static_cast<float>(scores.rows());
  }
  return held;
}

}  // namespace

Learner::Learner(const ModelSettings& settings, const Parallel& parallel, Input input)
    : settings_(with_memory_for(input, settings)),
      is_live_(input == Input::live),
      sample_(0, settings_.sample_rows()),
      method_(ProjectionMethod::make(settings, parallel, input)),
      scales_(std::make_shared<ScoreTable>()) {}

bool Learner::learn(RowsView window) {
  constexpr double tolerance = 0.2;  // Following the sample's noise would only move the vectors.
  if (window.tags > scales_->tags()) grow(window.tags);
  const double decay = settings_.decay(window.size());
  const HistorySample::Draw draw = sample_.draw(window, decay);
  const double share = static_cast<double>(window.size()) / draw.weight;
  method_->add(draw, decay);
  sample_.take(draw);
  ++windows_;
  sample_scores_ = {};
  schedule_.take(share, excess_of(draw));
  const std::optional<double> lag = schedule_.lag();
  const bool needs_fit =
      !method_->is_sampled() || schedule_.is_due(share, sample_.values_per_tag()) || (lag && !catch_up(*lag));
  if (needs_fit) fit(method_->is_sampled() ? tolerance : 0);
  round_new_rows(draw);
  method_->update_axes(share, history());
  return needs_fit || lag;
}

// A plant that only wanders is followed by a step from the last axes, at a fraction of the cost of a fit.
bool Learner::catch_up(double lag) {
  if (!method_->is_refined()) return false;
  Matrix stepped = with_largest_entries_positive(refined(axes_));
  const Holding holding = holding_of(stepped);
  has_stepped_ = holding.gain > lag / 3;
  if (has_stepped_) adopt(std::move(stepped), holding);
  return has_stepped_;
}

double Learner::excess_of(const HistorySample::Draw& draw) const {
  if (axes_.rows() == 0 || draw.picks.empty()) return 0;
  RowBatch picked{.tags = draw.window.tags};
  for (const auto& pick : draw.picks) picked.append(draw.window.row(pick.row));
  Matrix scores(picked.size(), picked.tags);
  scales_->score(picked.view(), scores, 0, ScoreTable::Wild::beyond_limit);
  const double excess = mean_square(scores) - mean_held(scores, axes_, serial) - mean_unexplained_;
  return excess * static_cast<double>(picked.size()) / static_cast<double>(draw.size) / mean_square_;
}

void Learner::fit(double tolerance) {
  std::vector<TagScale> fitted = method_->fit(sample());
  const std::span<const std::size_t> values = sample_.values_per_tag();
  std::shared_ptr<ScoreTable> scales;
  for (std::size_t tag = 0; tag < fitted.size(); ++tag) {
    const TagScale& had = scales_->of(tag);
    const bool is_close =
        had.distance_to(fitted[tag]) < tolerance && !schedule_.has_doubled(tag, values[tag]);
    if (fitted[tag] == had || is_close || (values[tag] == 0 && method_->is_sampled())) continue;
    if (!scales) scales = std::make_shared<ScoreTable>(*scales_);
    scales->set(tag, std::move(fitted[tag]));
    ++rescaled_tags_;
  }
  if (scales) scales_ = std::move(scales);
  sample_scores_ = {};
  has_stepped_ = false;
  schedule_.restart(values);
}

// A wide stream's sample is most of its checkpoint.
void Learner::round_new_rows(const HistorySample::Draw& draw) {
  constexpr std::size_t least_tags = 1000;
  constexpr double unseen_score = 1e-3;
  if (scales_->tags() < least_tags) return;
  std::vector<double> tolerances(scales_->tags());
  for (std::size_t tag = 0; tag < tolerances.size(); ++tag) {
    if (scales_->of(tag).has_many_values()) tolerances[tag] = unseen_score / scales_->of(tag).gain;
  }
  sample_.round_within(draw, tolerances);
  sample_scores_ = {};
}

ProjectionMethod::History Learner::history() {
  return {settings_, sample(), [this](const Matrix& axes) { return variance_held(refined(axes)); }};
}

std::vector<double> Learner::variance_held(const Matrix& axes) {
  return explained_variance(sample_scores(), product(sample_scores(), loadings_of(axes, *scales_)));
}

// One step of power iteration on the scores. Bins do not see how far away a value lies, and this does.
Matrix Learner::refined(Matrix axes) {
  if (!method_->is_refined()) return axes;
  constexpr float kept_share = 0.01;  // Of each axis, which decides where the scores do not vary.
  const Matrix& scores = sample_scores();
  const std::size_t count = axes.rows();
  const Matrix vectors = product(scores, axes.transposed(), method_->parallel());
  axes.scale(kept_share * static_cast<float>(scores.rows()));
  add_product(vectors.transposed(), scores, axes, method_->parallel());
  axes = orthonormal_span(axes);
  axes.resize_rows(count);
  return axes;
}

std::shared_ptr<const GapFiller> Learner::filler(bool must_be_fresh) {
  // A fit costs as much as several windows.
  constexpr std::uint64_t least_windows = 32;
  constexpr std::uint64_t most_windows = 256;
  const std::uint64_t age = windows_ - filler_windows_;
  const bool is_due = !filler_ || age >= std::min(3 * filler_windows_, most_windows) ||
                      (age >= least_windows &&
                       (rescaled_tags_ > 2 * scales_->tags() || filler_->tags.size() < scales_->tags()));
  if (method_->is_refined() && (is_due || (must_be_fresh && age > 0))) {
    rest();  // It has scores of its own, and a wide stream has no room for both.
    filler_ = std::make_shared<GapFiller>(GapFiller::fit(sample(), *scales_, matrix(), method_->parallel()));
    filler_windows_ = windows_;
    rescaled_tags_ = 0;
  }
  return filler_;
}

Matrix Learner::axes(std::size_t count, const Matrix& preferred) {
  return has_stepped_ && count == axes_.rows() ? axes_ : finish(method_->axes(count, preferred));
}

bool Learner::does_as_well(const Matrix& other) {
  if (other.rows() != axes_.rows()) return false;
  const Matrix& scores = sample_scores();
  const std::vector<float> ours = held_by_tag(scores, axes_, method_->parallel());
  const std::vector<float> theirs = held_by_tag(scores, other, method_->parallel());
  // One tag of many is lost in the sum, such as one that has only just started.
  const double tag_noise = 9 / std::sqrt(static_cast<double>(scores.rows()));
  double gain = 0;
  for (std::size_t tag = 0; tag < ours.size(); ++tag) {
    if (ours[tag] - theirs[tag] > tag_noise) return false;
    gain += ours[tag] - theirs[tag];
  }
  // Axes flatter the rows that they were fitted on, by a few rows' worth of what they leave, for each axis.
  const auto tags = static_cast<double>(scores.columns());
  const auto width = static_cast<double>(other.rows());
  const double flattered_rows = 4 * width * tags / std::max(tags - width, 1.0);
  return std::abs(gain) <
         (1e-3 * mean_square_) + (mean_unexplained_ * flattered_rows / static_cast<double>(scores.rows()));
}

Matrix Learner::choose_axes() {
  return finish(method_->choose_axes(history()));
}

Matrix Learner::finish(Matrix axes) {
  // The MI of a sample puts near ties in any order, which a further step makes up for.
  if (is_live_ && sample().size() == settings_.sample_rows()) axes = refined(std::move(axes));
  axes = with_largest_entries_positive(refined(std::move(axes)));
  if (method_->is_sampled()) adopt(axes, holding_of(axes));
  return axes;
}

Learner::Holding Learner::holding_of(const Matrix& axes) {
  const Matrix& scores = sample_scores();
  const double square = std::max(mean_square(scores), 1e-12);
  const double held = mean_held(scores, axes, method_->parallel());
  return {square, held,
          axes_.rows() > 0 ? (held - mean_held(scores, axes_, method_->parallel())) / square : 0};
}

void Learner::adopt(Matrix axes, const Holding& holding) {
  axes_ = std::move(axes);
  mean_square_ = holding.mean_square;
  mean_unexplained_ = std::max(holding.mean_square - holding.mean_held, 0.0);
  schedule_.take_gain(holding.gain);
}

Model Learner::model(const Matrix& axes) {
  const std::shared_ptr<const GapFiller> fills = filler();
  return {scales_, axes, sample_scores(), fills};
}

const Matrix& Learner::sample_scores() {
  if (sample_scores_.rows() > 0) return sample_scores_;
  const RowsView rows = sample_.rows();
  sample_scores_ = Matrix(rows.size(), rows.tags);
  constexpr std::size_t job_rows = 32;
  method_->parallel().for_each(divide_up(rows.size(), job_rows), [&](std::size_t job) {
    const std::size_t first = job * job_rows;
    scales_->score(rows.slice(first, std::min(job_rows, rows.size() - first)), sample_scores_, first);
  });
  return sample_scores_;
}

void Learner::grow(std::size_t tags) {
  sample_.insert_columns(sample().tags, tags - sample().tags);
  method_->grow(tags);
  axes_.widen(tags);
  scales_ = grown(scales_, tags);
  sample_scores_ = {};
}

void Learner::retune(const ModelSettings& settings) {
  settings_ = settings;
  sample_.set_capacity(settings.sample_rows());
}

void Learner::store(Fields& field) {
  field(1, sample_);
  if (field.is_loading()) grow(sample().tags);
  field(2, *method_)(3, scales_)(4, filler_)(5, windows_)(6, filler_windows_)(7, rescaled_tags_);
  if (field.is_loading()) schedule_.restart(sample_.values_per_tag());  // Version 1 has none.
  field(8, schedule_)(9, axes_)(10, mean_square_)(11, mean_unexplained_)(12, has_stepped_);
}

}  // namespace mife
