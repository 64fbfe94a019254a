#include "core/projection/live_model.h"

#include <algorithm>
#include <utility>

#include "core/linalg/product.h"

namespace mife {

using Verdict = DependenceProbe::Verdict;

LiveModel::LiveModel(std::size_t tags, const ModelSettings& settings, const Parallel& parallel,
                     const ModelStatus& from)
    : tags_(tags), settings_(settings), parallel_(parallel), probe_(tags, settings.window), status_(from) {}

void LiveModel::learn(RowsView window, const std::vector<std::size_t>& left_out) {
  if (window.tags > tags_) grow(window.tags);
  left_out_ = left_out;
  if (!published_) {
    start(window);
  } else if (status_.frozen || !learner_) {
    learn_beside(window);
  } else if (phase_ == Phase::provisional) {
    await_real_data(window);
  } else if (phase_ == Phase::following) {
    follow(window);
  } else {
    follow_anchor(window);
  }
  status_.provisional = phase_ == Phase::provisional;
}

void LiveModel::grow(std::size_t tags) {
  // Tags that come later are no plant starting up, and must not change the width.
  tags_behind_width_ += tags - tags_;
  tags_ = tags;
  probe_.grow(tags);
  axes_.widen(tags);
  if (learner_) learner_->grow(tags);
  if (anchor_) anchor_->grow(tags);
}

void LiveModel::start(RowsView window) {
  relearn_from(window);
  probe_ = DependenceProbe(tags_, settings_.window);
  const Verdict verdict = probe_.observe(window, learner_->matrix());
  phase_ = verdict == Verdict::dependent ? Phase::following : Phase::provisional;
  at_rest_ = verdict == Verdict::independent;
  has_rested_ = at_rest_ || verdict == Verdict::frozen;
  begin_epoch(learner_->choose_axes());
  count_towards_settling(verdict, window.size());
}

void LiveModel::await_real_data(RowsView window) {
  learner_->learn(window);
  const Verdict verdict = probe_.observe(window, learner_->matrix());
  has_rested_ = has_rested_ || verdict == Verdict::independent || verdict == Verdict::frozen;
  at_rest_ = at_rest_ || verdict == Verdict::independent;
  // The rows in which a plant starts up are still partly at rest, so the next ones are awaited.
  if (verdict != Verdict::dependent || std::exchange(at_rest_, false)) {
    publish_aligned();
    return;
  }
  phase_ = Phase::following;
  const bool chooses_width = settings_.components.rule != Components::Rule::fixed;
  if (chooses_width || has_rested_) relearn_from(probe_.rows());
  if (chooses_width) {
    begin_epoch(learner_->choose_axes());
  } else {
    publish_aligned();
  }
  count_towards_settling(verdict, probe_.rows().size());
}

void LiveModel::follow(RowsView window) {
  const Verdict verdict = probe_.observe(window, learner_->matrix());
  // A width chosen while nearly all tags stood still was chosen at rest, whatever the few others did.
  constexpr std::size_t start_up = 4;
  if (settings_.components.rule != Components::Rule::fixed &&
      probe_.tags_moved() > start_up * tags_behind_width_) {
    phase_ = Phase::provisional;
    at_rest_ = false;
    return;
  }
  status_.held = is_stopped(verdict);
  if (!status_.held) {
    learner_->learn(window);
    publish_aligned();
  }
  count_towards_settling(verdict, window.size());
}

// A stop that was learned before settling would end up in the anchor, and pass for normal running.
bool LiveModel::is_stopped(Verdict verdict) {
  if (verdict == Verdict::independent || verdict == Verdict::dependent)
    at_rest_ = verdict == Verdict::independent;
  return at_rest_ || verdict == Verdict::frozen;
}

void LiveModel::count_towards_settling(Verdict verdict, std::size_t rows) {
  if (verdict == Verdict::frozen) return;
  undecided_rows_ += rows;
  if (verdict == Verdict::independent) undecided_rows_ = 0;
  if (verdict != Verdict::dependent) return;
  dependent_rows_ += std::exchange(undecided_rows_, 0);
  if (dependent_rows_ < settings_.settle.value_or(settings_.memory_rows())) return;
  anchor_ = std::make_unique<Anchor>(learner_->sample(), learner_->scales(), axes_);
  probe_ = DependenceProbe(tags_, settings_.window);
  phase_ = Phase::settled;
  status_.settled = true;
}

void LiveModel::follow_anchor(RowsView window) {
  learner_->learn(window);
  const Anchor::Alignment alignment = measure_drift();
  // Within half of it from the anchor, any two published models are within `max_drift` of each other.
  status_.held = status_.drifted || alignment.axes_drift > settings_.max_drift / 2;
  if (!status_.held) {
    publish(anchor_->model(alignment.axes), alignment.axes);
  } else if (status_.drifted && settings_.on_drift == OnDrift::new_epoch) {
    // From nothing, or the old state would fade out of the new epoch and make that drift in turn.
    settings_.components = Components::fixed(axes_.rows());
    start(window);
  }
}

void LiveModel::learn_beside(RowsView window) {
  if (!learner_) {
    relearn_from(window);
  } else if (phase_ != Phase::following || !is_stopped(probe_.observe(window, learner_->matrix()))) {
    learner_->learn(window);
  }
  if (anchor_ && anchor_->could_hold_more_of(learner_->sample())) anchor_.reset();
  measure_drift();
  status_.held = false;
}

Anchor::Alignment LiveModel::measure_drift() {
  if (!anchor_) anchor_to_published();
  Anchor::Alignment alignment =
      anchor_->align(learner_->axes(axes_.rows(), anchor_->axes()), learner_->scales());
  status_.drift = std::max(alignment.axes_drift, alignment.learned_drift);
  status_.drifted = status_.drift > settings_.max_drift;
  return alignment;
}

void LiveModel::anchor_to_published() {
  auto scales = std::make_shared<ScoreTable>(*published_->scales());
  scales->grow(tags_);
  anchor_ = std::make_unique<Anchor>(learner_->sample(), std::move(scales), axes_);
}

void LiveModel::thaw() {
  status_.frozen = false;
  if (status_.settled) return;
  anchor_.reset();  // It only measured the drift.
  status_.drift = 0;
  status_.drifted = false;
}

void LiveModel::use(std::shared_ptr<const Model> model, std::optional<std::uint64_t> version,
                    bool is_of_this_epoch) {
  if (model->tags() > tags_) grow(model->tags());
  if (!is_of_this_epoch) {
    clear_epoch();
    phase_ = Phase::settled;
    status_.settled = true;
    status_.provisional = false;
  }
  if (!status_.settled) anchor_.reset();
  published_ = std::move(model);
  axes_ = Matrix(published_->loadings().transposed());
  axes_.widen(tags_);
  status_.version = version ? *version : ++status_.versions;
  status_.width = published_->width();
  freeze();
}

void LiveModel::accept() {
  const bool was_provisional = status_.provisional;
  if (phase_ == Phase::settled) phase_ = Phase::following;
  at_rest_ = false;
  begin_epoch(learner_->axes(axes_.rows()));
  tags_behind_width_ = tags_;  // The probe may be new, and its tags that move are no plant starting up.
  status_.provisional = was_provisional;
}

void LiveModel::reset() {
  clear_epoch();
  learner_.reset();
  published_.reset();
}

void LiveModel::relearn_from(RowsView rows) {
  learner_.reset();  // First, so that two sets of tables never stand side by side.
  learner_ = std::make_unique<Learner>(tags_, settings_, parallel_);
  learner_->learn(rows);
}

void LiveModel::clear_epoch() {
  status_ = {.versions = status_.versions, .epoch = status_.epoch + (published_ ? 1 : 0)};
  anchor_.reset();
  undecided_rows_ = dependent_rows_ = 0;
}

void LiveModel::begin_epoch(const Matrix& axes) {
  clear_epoch();
  status_.width = axes.rows();
  tags_behind_width_ = probe_.tags_moved();
  publish(learner_->model(axes), axes);
}

void LiveModel::publish_aligned() {
  const Matrix learned = learner_->axes(axes_.rows());
  const Matrix axes = product(nearest_rotation(product(axes_, learned.transposed())), learned);
  publish(learner_->model(axes), axes);
}

void LiveModel::publish(Model model, const Matrix& axes) {
  model.leave_out(left_out_);
  published_ = std::make_shared<const Model>(std::move(model));
  axes_ = axes;
  status_.version = ++status_.versions;
}

void LiveModel::retune(const ModelSettings& settings) {
  settings_ = settings;
  if (learner_) learner_->retune(settings);
}

void LiveModel::persist(Archive& archive) {
  archive(tags_, settings_, probe_, phase_, at_rest_, has_rested_, tags_behind_width_, undecided_rows_,
          dependent_rows_, axes_, left_out_, status_);
  archive.maybe(learner_, [this] { return std::make_unique<Learner>(tags_, settings_, parallel_); });
  archive.maybe(anchor_, std::make_unique<Anchor>);
  archive.maybe(published_, std::make_shared<Model>);
}

}  // namespace mife
