#include "core/projection/live_model.h"

#include <algorithm>
#include <utility>

#include "core/linalg/product.h"

namespace mife {
namespace {

using Verdict = DependenceProbe::Verdict;

Matrix rotated_onto(const Matrix& previous, const Matrix& axes) {
  return product(nearest_rotation(product(previous, axes.transposed())), axes);
}

}  // namespace

LiveModel::LiveModel(std::size_t tags, const ModelSettings& settings, const Parallel& parallel)
    : tags_(tags), settings_(settings), parallel_(parallel), probe_(tags, settings.window) {}

void LiveModel::learn(RowsView window) {
  if (!learner_) learner_ = std::make_unique<Learner>(tags_, settings_, parallel_);
  learner_->learn(window);
  if (anchor_) {
    follow_anchor();
  } else {
    follow_until_settled(window);
  }
}

void LiveModel::follow_until_settled(RowsView window) {
  const Verdict verdict = probe_.observe(window, learner_->matrix());
  const bool first_real_data = is_first_real_data(verdict, window.size());
  if (!published_) {
    begin_epoch(learner_->choose_axes());
  } else if (first_real_data && settings_.components.rule != Components::Rule::fixed) {
    // The rest is forgotten, or its noise would choose the width once more.
    learner_.reset();
    learner_ = std::make_unique<Learner>(tags_, settings_, parallel_);
    learner_->learn(probe_.rows());
    begin_epoch(learner_->choose_axes());
  } else {
    Matrix axes = rotated_onto(axes_, learner_->axes(axes_.rows()));
    publish(learner_->model(axes), axes);
  }

  if (verdict != Verdict::dependent || !seen_real_data_) return;
  dependent_rows_ += probe_.rows().size();
  if (dependent_rows_ < settings_.settle.value_or(settings_.memory_rows())) return;
  anchor_ = std::make_unique<Anchor>(learner_->sample(), learner_->scales(), axes_);
  probe_ = DependenceProbe(tags_, settings_.window);
  status_.settled = true;
}

bool LiveModel::is_first_real_data(Verdict verdict, std::size_t window_rows) {
  const bool repeats_itself = verdict == Verdict::too_few_rows && window_rows == settings_.window;
  was_at_rest_ = was_at_rest_ || repeats_itself;
  if (seen_real_data_ || verdict == Verdict::too_few_rows) return false;
  // The rows in which a plant starts up are still partly at rest, so the next ones are awaited.
  const bool starting_up = std::exchange(was_at_rest_, verdict == Verdict::independent);
  seen_real_data_ = verdict == Verdict::dependent && !starting_up;
  return seen_real_data_;
}

void LiveModel::follow_anchor() {
  Anchor::Alignment alignment =
      anchor_->align(learner_->axes(axes_.rows(), anchor_->axes()), learner_->scales());
  status_.drift = std::max(alignment.axes_drift, alignment.learned_drift);
  status_.drifted = status_.drift > settings_.max_drift;
  // Within half of it from the anchor, any two published models are within `max_drift` of each other.
  status_.held = status_.drifted || alignment.axes_drift > settings_.max_drift / 2;
  if (!status_.held) {
    publish(anchor_->model(alignment.axes), alignment.axes);
  } else if (status_.drifted && settings_.on_drift == OnDrift::new_epoch) {
    begin_epoch(learner_->axes(axes_.rows()));
  }
}

void LiveModel::begin_epoch(const Matrix& axes) {
  status_ = {.version = status_.version, .epoch = status_.epoch + (published_ ? 1 : 0), .width = axes.rows()};
  anchor_.reset();
  dependent_rows_ = 0;
  publish(learner_->model(axes), axes);
}

void LiveModel::publish(Model model, const Matrix& axes) {
  published_ = std::make_shared<const Model>(std::move(model));
  axes_ = axes;
  ++status_.version;
}

}  // namespace mife
