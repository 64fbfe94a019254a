#include "core/projection/live_model.h"

#include <algorithm>
#include <numeric>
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
  } else if (status_.frozen) {
    learn_beside(window);
  } else if (!learner_) {
    relearn_from(window);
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
  has_rested_ = at_rest_ || verdict == Verdict::stale;
  begin_epoch(learner_->choose_axes());
  count_towards_settling(verdict, window.size());
}

void LiveModel::await_real_data(RowsView window) {
  learner_->learn(window);
  const Verdict verdict = probe_.observe(window, learner_->matrix());
  has_rested_ = has_rested_ || verdict == Verdict::independent || verdict == Verdict::stale;
  at_rest_ = at_rest_ || verdict == Verdict::independent;
  // The rows in which a plant starts up are still partly at rest, so the next ones are awaited.
  if (verdict != Verdict::dependent || std::exchange(at_rest_, false)) {
    publish_aligned();
    return;
  }
  phase_ = Phase::following;
  if (chooses_width() || has_rested_) relearn_from(probe_.rows());
  if (chooses_width()) {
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
  if (chooses_width() && probe_.tags_moved() > start_up * tags_behind_width_) {
    phase_ = Phase::provisional;
    at_rest_ = false;
    return;
  }
  status_.withheld = is_stopped(verdict);
  if (!status_.withheld) {
    learner_->learn(window);
    publish_aligned();
  }
  count_towards_settling(verdict, window.size());
}

// A stop that was learned before settling would end up in the anchor, and pass for normal running.
bool LiveModel::is_stopped(Verdict verdict) {
  if (verdict == Verdict::independent || verdict == Verdict::dependent)
    at_rest_ = verdict == Verdict::independent;
  return at_rest_ || verdict == Verdict::stale;
}

void LiveModel::count_towards_settling(Verdict verdict, std::size_t rows) {
  if (verdict == Verdict::stale) return;
  undecided_rows_ += rows;
  if (verdict == Verdict::independent) undecided_rows_ = 0;
  if (verdict != Verdict::dependent) return;
  dependent_rows_ += std::exchange(undecided_rows_, 0);
  if (dependent_rows_ < settings_.settle.value_or(settings_.memory_rows())) return;
  anchor_ = std::make_unique<Anchor>(learner_->sample(), learner_->scales(), axes_);
  is_anchor_firm_ = true;
  probe_ = DependenceProbe(tags_, settings_.window);
  phase_ = Phase::settled;
  status_.settled = true;
}

void LiveModel::follow_anchor(RowsView window) {
  learner_->learn(window);
  const Anchor::Alignment alignment = measure_drift();
  // Within half of it from the anchor, any two published models are within `max_drift` of each other.
  status_.withheld = !is_anchor_firm_ || status_.drifted || alignment.axes_drift > settings_.max_drift / 2;
  if (!status_.withheld) {
    publish(anchor_->model(alignment.axes), alignment.axes);
  } else if (status_.drifted && settings_.on_drift == OnDrift::new_epoch) {
    // From nothing, or the old state would fade out of the new epoch and make that drift in turn.
    kept_width_ = axes_.rows();
    start(window);
  }
}

void LiveModel::learn_beside(RowsView window) {
  if (!learner_) {
    relearn_from(window);
  } else if (phase_ != Phase::following || !is_stopped(probe_.observe(window, learner_->matrix()))) {
    learner_->learn(window);
  }
  measure_drift();
  status_.withheld = false;
}

Anchor::Alignment LiveModel::measure_drift() {
  if (!is_anchor_firm_) anchor_to_published();
  Anchor::Alignment alignment =
      anchor_->align(learner_->axes(axes_.rows(), anchor_->axes()), learner_->scales());
  status_.drift = std::max(alignment.axes_drift, alignment.learned_drift);
  // A few rows say little about the plant.
  const bool is_informed =
      is_anchor_firm_ || anchor_->rows().size() >= std::min(Anchor::most_rows, settings_.sample_rows());
  status_.drifted = is_informed && status_.drift > settings_.max_drift;
  if (!is_anchor_firm_ && status_.settled)
    is_anchor_firm_ = is_informed && !status_.drifted && suits_published(*anchor_);
  return alignment;
}

// A saved model holds no rows, so the stream's own become its anchor. Those of a fault would pass for normal.
bool LiveModel::suits_published(const Anchor& anchor) const {
  constexpr double highest_usual_residual = 1.3;
  const std::vector<float> residual = published_->project(anchor.rows()).residual;
  return std::accumulate(residual.begin(), residual.end(), 0.0) <=
         highest_usual_residual * static_cast<double>(residual.size());
}

void LiveModel::anchor_to_published() {
  auto scales = std::make_shared<ScoreTable>(*published_->scales());
  scales->grow(tags_);
  anchor_ = std::make_unique<Anchor>(learner_->sample(), std::move(scales), axes_);
}

void LiveModel::thaw() {
  status_.frozen = false;
  if (status_.settled) return;
  anchor_.reset();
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
  if (model->width() != axes_.rows()) {
    kept_width_ = model->width();
    if (settings_.method == Method::mife) learner_.reset();  // Its width is set for good in the first window.
  }
  published_ = std::move(model);
  axes_ = Matrix(published_->loadings().transposed());
  axes_.widen(tags_);
  status_.version = version ? *version : ++status_.versions;
  status_.width = published_->width();
  freeze();
}

void LiveModel::accept() {
  begin_epoch(learner_->axes(axes_.rows()));
  if (phase_ == Phase::provisional) return;
  // As for a new epoch on drift: the old plant's rows would end up in the next anchor.
  learner_.reset();
  kept_width_ = axes_.rows();
  phase_ = Phase::following;
  status_.provisional = at_rest_ = false;
}

void LiveModel::reset() {
  clear_epoch();
  learner_.reset();
  published_.reset();
  kept_width_.reset();
  axes_ = {};
}

ModelSettings LiveModel::learner_settings() const {
  ModelSettings settings = settings_;
  if (kept_width_) settings.components = Components::fixed(*kept_width_);
  return settings;
}

void LiveModel::relearn_from(RowsView rows) {
  learner_.reset();  // First, so that two sets of tables never stand side by side.
  learner_ = std::make_unique<Learner>(tags_, learner_settings(), parallel_);
  learner_->learn(rows);
}

void LiveModel::clear_epoch() {
  status_ = {.versions = status_.versions, .epoch = status_.epoch + (published_ ? 1 : 0)};
  anchor_.reset();
  is_anchor_firm_ = false;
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
  if (learner_) learner_->retune(learner_settings());
}

void LiveModel::persist(Archive& archive) {
  archive(tags_, settings_, probe_, phase_, at_rest_, has_rested_, tags_behind_width_, undecided_rows_,
          dependent_rows_, kept_width_, is_anchor_firm_, axes_, left_out_, status_);
  archive.maybe(learner_, [this] { return std::make_unique<Learner>(tags_, learner_settings(), parallel_); });
  archive.maybe(anchor_, std::make_unique<Anchor>);
  archive.maybe(published_, std::make_shared<Model>);
}

}  // namespace mife
