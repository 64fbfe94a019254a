#include "core/projection/learner.h"

#include <algorithm>
#include <cmath>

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
  for (const auto& pick : draw.picks) stale_slots_[pick.slot] = true;
  method_->update_axes(static_cast<double>(window.size()) / draw.weight, history());
}

void Learner::set_scales(std::vector<NewScale> changed) {
  if (changed.empty()) return;
  auto scales = std::make_shared<ScoreTable>(*scales_);
  for (auto& [tag, scale] : changed) {
    scales->set(tag, std::move(scale));
    stale_groups_[tag / group_size] = true;
  }
  scales_ = std::move(scales);
}

ProjectionMethod::History Learner::history() {
  return {settings_, sample(), [this](const Matrix& axes) {
            return explained_variance(sample_scores(), product(sample_scores(), loadings_of(axes, *scales_)));
          }};
}

Matrix Learner::axes(std::size_t count, const Matrix& preferred) {
  return with_largest_entries_positive(method_->axes(count, preferred));
}

Matrix Learner::choose_axes() {
  return with_largest_entries_positive(method_->choose_axes(history()));
}

Model Learner::model(const Matrix& axes) {
  return {scales_, axes, sample_scores()};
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
  field(2, *method_)(3, scales_);
}

}  // namespace mife
