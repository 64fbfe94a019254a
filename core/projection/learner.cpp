#include "core/projection/learner.h"

#include <algorithm>
#include <bit>
#include <cmath>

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

}  // namespace

Learner::Learner(const ModelSettings& settings, const Parallel& parallel, Input input)
    : settings_(with_memory_for(input, settings)),
      sample_(0, settings_.sample_rows()),
      method_(ProjectionMethod::make(settings, parallel, input)),
      scales_(std::make_shared<ScoreTable>()),
      stale_slots_(history_sample_rows) {}

void Learner::learn(RowsView window) {
  if (window.tags > scales_->tags()) grow(window.tags);
  const double decay = settings_.decay(window.size());
  const HistorySample::Draw draw = sample_.draw(window, decay);
  set_scales(method_->add(sample_, draw, decay));
  sample_.take(draw);
  ++windows_;
  for (const auto& pick : draw.picks) stale_slots_[pick.slot] = true;
  method_->update_axes(static_cast<double>(window.size()) / draw.weight, history());
  constexpr std::uint64_t windows_between = 64;
  constexpr double tolerance = 0.25;  // Following the sample's noise would only move the vectors.
  if (windows_ > 1 && (std::has_single_bit(windows_) || windows_ % windows_between == 0)) rescale(tolerance);
}

void Learner::tighten() {
  method_->tighten(sample());
  rescale(0);
}

void Learner::rescale(double tolerance) {
  std::vector<NewScale> changed = method_->rescale(sample());
  std::erase_if(changed, [&](const NewScale& fitted) {
    const TagScale& had = scales_->of(fitted.tag);
    const double off = std::max(std::abs(fitted.scale.centre - had.centre) * had.gain,
                                std::abs((fitted.scale.gain / had.gain) - 1));
    return fitted.scale == had || (fitted.scale.linear == had.linear && off < tolerance);
  });
  set_scales(std::move(changed));
}

void Learner::set_scales(std::vector<NewScale> changed) {
  if (changed.empty()) return;
  rescaled_tags_ += changed.size();
  auto scales = std::make_shared<ScoreTable>(*scales_);
  for (auto& [tag, scale] : changed) {
    scales->set(tag, std::move(scale));
    stale_groups_[tag / group_size] = true;
  }
  scales_ = std::move(scales);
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
  const Matrix vectors = product(scores, axes.transposed());
  axes.scale(kept_share * static_cast<float>(scores.rows()));
  add_product(vectors.transposed(), scores, axes);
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
    filler_ = std::make_shared<GapFiller>(GapFiller::fit(sample_scores(), matrix(), method_->parallel()));
    filler_windows_ = windows_;
    rescaled_tags_ = 0;
  }
  return filler_;
}

Matrix Learner::axes(std::size_t count, const Matrix& preferred) {
  return with_largest_entries_positive(refined(method_->axes(count, preferred)));
}

Matrix Learner::choose_axes() {
  return with_largest_entries_positive(refined(method_->choose_axes(history())));
}

Model Learner::model(const Matrix& axes) {
  return {scales_, axes, sample_scores(), filler()};
}

const Matrix& Learner::sample_scores() {
  const RowsView rows = sample_.rows();
  sample_scores_.resize_rows(rows.size());
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (stale_slots_[slot]) scales_->score(rows.slice(slot, 1), sample_scores_, slot);
    stale_slots_[slot] = false;
  }
  for (std::size_t group = 0; group < stale_groups_.size(); ++group) {
    if (stale_groups_[group]) scales_->rescore_group(rows, group * group_size, sample_scores_);
    stale_groups_[group] = false;
  }
  return sample_scores_;
}

void Learner::grow(std::size_t tags) {
  sample_.insert_columns(sample().tags, tags - sample().tags);
  method_->grow(tags);
  scales_ = grown(scales_, tags);
  sample_scores_ = Matrix(0, tags);
  stale_groups_.assign(divide_up(tags, group_size), true);
}

void Learner::retune(const ModelSettings& settings) {
  settings_ = settings;
  sample_.set_capacity(settings.sample_rows());
}

void Learner::store(Fields& field) {
  field(1, sample_);
  if (field.is_loading()) grow(sample().tags);
  field(2, *method_)(3, scales_)(4, filler_)(5, windows_)(6, filler_windows_)(7, rescaled_tags_);
}

}  // namespace mife
