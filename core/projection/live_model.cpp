#include "core/projection/live_model.h"

#include <cmath>
#include <utility>

#include "core/linalg/product.h"

namespace mife {
namespace {

using Verdict = DependenceProbe::Verdict;
using Provisional = ModelLife::Provisional;
using Following = ModelLife::Following;
using DriftLevel = ModelLife::DriftLevel;

Provisional::Rest rest_after(Verdict verdict, Provisional::Rest before) {
  if (verdict == Verdict::independent) return Provisional::Rest::ongoing;
  return verdict == Verdict::stale ? std::max(before, Provisional::Rest::learned) : before;
}

// Only dependence ends a rest.
Following::Plant plant_after(Verdict verdict, Following::Plant before) {
  using enum Following::Plant;
  if (verdict == Verdict::independent || (before == at_rest && verdict != Verdict::dependent)) return at_rest;
  return verdict == Verdict::stale ? stale : running;
}

}  // namespace

LiveModel::LiveModel(std::size_t tags, const ModelSettings& settings, const Parallel& parallel,
                     const ModelStatus& from)
    : tags_(tags),
      settings_(settings),
      parallel_(parallel),
      learner_(settings, parallel),
      probe_(tags, settings.window),
      versions_(from.versions),
      epoch_(from.epoch),
      is_current_(settings.is_current) {}

void LiveModel::learn(RowsView window, const std::vector<std::size_t>& left_out) {
  if (window.tags > tags_) grow(window.tags);
  left_out_ = left_out;
  learn_by_stage(window);
  learner_.rest();
}

void LiveModel::learn_by_stage(RowsView window) {
  if (is_warming_up()) return start(window);
  if (life_.is_frozen) return learn_beside(window);
  if (learner_.is_empty()) return relearn_from(window);
  if (auto* stage = std::get_if<Provisional>(&life_.stage)) return await_real_data(*stage, window);
  if (auto* stage = std::get_if<Following>(&life_.stage)) return follow(*stage, window);
  follow_anchor(window);
}

void LiveModel::grow(std::size_t tags) {
  // Tags that come later are no plant starting up, and must not change the width.
  tags_behind_width_ += tags - tags_;
  tags_ = tags;
  probe_.grow(tags);
  axes_.widen(tags);
  if (!learner_.is_empty()) learner_.grow(tags);
  if (auto* stage = std::get_if<ModelLife::Anchored>(&life_.stage)) stage->anchor.grow(tags);
}

void LiveModel::start(RowsView window) {
  relearn_from(window);
  probe_ = DependenceProbe(tags_, settings_.window);
  const Verdict verdict = probe_.observe(window, learner_.matrix());
  begin_epoch(learner_.choose_axes());
  ModelLife::Progress& progress = verdict == Verdict::dependent
                                      ? life_.stage.emplace<Following>().progress
                                      : life_.stage.emplace<Provisional>(rest_after(verdict, {})).progress;
  count_towards_settling(progress, verdict, window.size());
}

void LiveModel::await_real_data(Provisional stage, RowsView window) {
  using enum Provisional::Rest;
  take_in(window);
  const Verdict verdict = probe_.observe(window, learner_.matrix());
  // The rows in which a plant starts up are still partly at rest, so the next ones are awaited.
  if (verdict != Verdict::dependent || stage.rest == ongoing) {
    stage.rest = verdict == Verdict::dependent ? learned : rest_after(verdict, stage.rest);
    life_.stage = stage;
    return publish_aligned();
  }
  if (chooses_width() || stage.rest == learned) relearn_from(probe_.rows());
  if (chooses_width()) {
    begin_epoch(learner_.choose_axes());
    stage.progress = {};
  } else {
    publish_aligned();
  }
  count_towards_settling(life_.stage.emplace<Following>(Following::Plant::running, stage.progress).progress,
                         verdict, probe_.rows().size());
}

void LiveModel::follow(Following& stage, RowsView window) {
  const Verdict verdict = probe_.observe(window, learner_.matrix());
  // A width chosen while nearly all tags stood still was chosen at rest, whatever the few others did.
  constexpr std::size_t start_up = 4;
  if (chooses_width() && probe_.tags_moved() > start_up * tags_behind_width_) {
    life_.stage = Provisional{Provisional::Rest::learned, stage.progress};
    return;
  }
  // A stop that was learned before settling would end up in the anchor, and pass for normal running.
  stage.plant = plant_after(verdict, stage.plant);
  if (stage.plant == Following::Plant::running) {
    take_in(window);
    publish_aligned();
  }
  count_towards_settling(stage.progress, verdict, window.size());
}

void LiveModel::count_towards_settling(ModelLife::Progress& progress, Verdict verdict, std::size_t rows) {
  if (verdict == Verdict::stale) return;
  progress.undecided_rows = verdict == Verdict::independent ? 0 : progress.undecided_rows + rows;
  if (verdict != Verdict::dependent) return;
  progress.dependent_rows += std::exchange(progress.undecided_rows, 0);
  if (progress.dependent_rows < settings_.settle.value_or(settings_.memory_rows())) return;
  take_anchor();
}

void LiveModel::settle(bool may_begin_epoch) {
  constexpr std::size_t least_rows = 60;
  if (life_.is_frozen || learner_.sample().size() < least_rows) return;
  const bool starts_anew = may_begin_epoch && life_.is<ModelLife::Anchored>() && life_.is_withholding();
  if (!starts_anew && !life_.is<Following>()) return;
  learner_.tighten();
  is_in_step_ = false;
  starts_anew ? begin_epoch(learner_.axes(axes_.rows())) : publish_aligned();
  take_anchor();
}

void LiveModel::take_anchor() {
  // A new width is a new epoch, which a small shortfall is not worth.
  constexpr double margin = 0.02;
  if (learner_settings().components.rule == Components::Rule::automatic && learner_.can_change_width() &&
      is_current_ && learner_.variance_held(axes_).back() < settings_.retain - margin) {
    if (const Matrix axes = learner_.choose_axes(); axes.rows() > axes_.rows()) begin_epoch(axes);
  }
  life_.stage = ModelLife::Anchored{{learner_.sample(), learner_.scales(), axes_, learner_.filler(true)}};
  probe_ = DependenceProbe(tags_, settings_.window);
  first_of_epoch_.reset();
}

double LiveModel::movement() const {
  if (!first_of_epoch_ || life_.is_settled() || life_.is_frozen || learner_.is_empty()) return 0;
  const RowBatch rows = some_rows(learner_.sample(), 128);
  const std::vector<float> before = first_of_epoch_->project(rows.view()).values;
  const std::vector<float> now = published_->project(rows.view()).values;
  double moved = 0;
  double size = 1e-12;
  for (std::size_t i = 0; i < now.size(); ++i) {
    moved += (now[i] - before[i]) * (now[i] - before[i]);
    size += now[i] * now[i];
  }
  return std::sqrt(moved / size);
}

void LiveModel::follow_anchor(RowsView window) {
  take_in(window);
  if (is_in_step_) {
    if (life_.drift_level == DriftLevel::close) publish_again();
    return judge_latest(window);
  }
  const Anchor::Alignment alignment = measure_drift();
  judge_latest(window);
  const auto* stage = std::get_if<ModelLife::Anchored>(&life_.stage);
  if (life_.drift_level == DriftLevel::past_limit) {
    if (settings_.on_drift != OnDrift::new_epoch) return;
    // From nothing, or the old state would fade out of the new epoch and make that drift in turn.
    kept_width_ = axes_.rows();
    start(window);
  } else if (stage == nullptr || alignment.axes_drift > settings_.max_drift / 2) {
    // Within half of it from the anchor, any two published models are within `max_drift` of each other.
    life_.drift_level = DriftLevel::withheld;
  } else {
    publish(stage->anchor.model(alignment.axes), alignment.axes);
  }
}

void LiveModel::learn_beside(RowsView window) {
  auto* stage = std::get_if<Following>(&life_.stage);
  if (learner_.is_empty()) {
    relearn_from(window);
  } else {
    if (stage != nullptr) stage->plant = plant_after(probe_.observe(window, learner_.matrix()), stage->plant);
    if (stage == nullptr || stage->plant == Following::Plant::running) take_in(window);
  }
  if (!is_in_step_) measure_drift();
  judge_latest(window);
}

void LiveModel::judge_latest(RowsView window) {
  if (life_.gain.is_clear()) life_.gain.judge(*published_, window);
}

Anchor::Alignment LiveModel::measure_drift() {
  is_in_step_ = true;
  auto* anchored = std::get_if<ModelLife::Anchored>(&life_.stage);
  // With no anchor of its own, the published model is compared on the history as it is now.
  Anchor trial = anchored != nullptr ? Anchor()
                                     : Anchor(learner_.sample(), grown(published_->scales(), tags_), axes_,
                                              published_->filler());
  Anchor& anchor = anchored != nullptr ? anchored->anchor : trial;
  const Matrix learned = learner_.axes(axes_.rows(), anchor.axes());
  Anchor::Alignment alignment =
      anchor.align(learner_.does_as_well(axes_) ? axes_ : learned, learner_.scales());
  life_.drift = std::max(alignment.axes_drift, alignment.learned_drift);
  // A few rows say little about the plant.
  const bool is_informed =
      anchored != nullptr || anchor.rows().size() >= std::min(Anchor::most_rows, settings_.sample_rows());
  const bool has_drifted = is_informed && life_.drift > settings_.max_drift;
  life_.drift_level = has_drifted ? DriftLevel::past_limit : DriftLevel::close;
  life_.gain = has_drifted ? ModelGain::of(learner_, alignment.axes, *published_) : ModelGain();
  if (life_.is<ModelLife::Imported>() && is_informed && !has_drifted && suits_published(trial))
    life_.stage = ModelLife::Anchored{std::move(trial)};
  return alignment;
}

// The rows of a fault must not become the anchor, or they would pass for normal.
bool LiveModel::suits_published(const Anchor& anchor) const {
  constexpr double highest_usual_residual = 1.3;
  return mean_of(published_->project(anchor.rows()).residual) <= highest_usual_residual;
}

void LiveModel::thaw() {
  life_.is_frozen = false;
  is_in_step_ = false;
  if (!life_.is_settled()) life_ = {std::move(life_.stage)};
}

void LiveModel::use(std::shared_ptr<const Model> model, std::optional<std::uint64_t> version,
                    bool is_of_this_epoch) {
  if (model->tags() > tags_) grow(model->tags());
  if (!is_of_this_epoch) {
    end_epoch();
    life_.stage = ModelLife::Imported();
  }
  if (model->width() != axes_.rows()) {
    kept_width_ = model->width();
    if (!learner_.can_change_width()) forget();
  }
  published_ = std::move(model);
  axes_ = Matrix(published_->loadings().transposed());
  axes_.widen(tags_);
  version_ = version ? *version : ++versions_;
  is_in_step_ = false;
  freeze();
}

void LiveModel::accept() {
  is_current_ = settings_.is_current;
  const auto* provisional = std::get_if<Provisional>(&life_.stage);
  const bool was_provisional = provisional != nullptr;
  const Provisional::Rest rest = was_provisional ? provisional->rest : Provisional::Rest::unseen;
  learner_.tighten();
  begin_epoch(learner_.axes(axes_.rows()));
  if (was_provisional) {
    life_.stage = Provisional{rest};
    return;
  }
  // As for a new epoch on drift: the old plant's rows would end up in the next anchor.
  kept_width_ = axes_.rows();
  forget();
  life_.stage = Following();
}

void LiveModel::reset() {
  is_current_ = settings_.is_current;
  end_epoch();
  kept_width_.reset();
  forget();
  axes_ = {};
}

ModelSettings LiveModel::learner_settings() const {
  ModelSettings settings = settings_;
  settings.is_current = is_current_;
  if (kept_width_) settings.components = Components::fixed(*kept_width_);
  return settings;
}

void LiveModel::forget() {
  learner_ = Learner(learner_settings(), parallel_);
  is_in_step_ = false;
}

void LiveModel::relearn_from(RowsView rows) {
  forget();
  learner_.learn(rows);
}

void LiveModel::end_epoch() {
  epoch_ += is_warming_up() ? 0 : 1;
  life_ = {};
  published_.reset();
  first_of_epoch_.reset();
  version_ = 0;
}

// The caller then says in which stage.
void LiveModel::begin_epoch(const Matrix& axes) {
  end_epoch();
  tags_behind_width_ = probe_.tags_moved();
  publish(learner_.model(axes), axes);
}

void LiveModel::publish_again() {
  if (!published_->leaves_out_just(left_out_)) return publish(*published_, axes_);
  version_ = ++versions_;
}

void LiveModel::publish_aligned() {
  if (is_in_step_) return publish_again();
  const Matrix learned = learner_.axes(axes_.rows());
  const Matrix axes = product(nearest_rotation(product(axes_, learned.transposed())), learned);
  publish(learner_.model(axes), axes);
}

void LiveModel::publish(Model model, const Matrix& axes) {
  model.leave_out(left_out_);
  published_ = std::make_shared<const Model>(std::move(model));
  if (!first_of_epoch_ && !life_.is_settled()) first_of_epoch_ = published_;
  axes_ = axes;
  is_in_step_ = true;
  version_ = ++versions_;
}

ModelStatus LiveModel::status() const {
  return {.version = version_,
          .versions = versions_,
          .epoch = epoch_,
          .width = axes_.rows(),
          .provisional = life_.is<ModelLife::WarmingUp, Provisional>(),
          .settled = life_.is_settled(),
          .frozen = life_.is_frozen,
          .withheld = life_.is_withholding(),
          .drifted = life_.gain.is_clear() && !life_.gain.is_fresh_fault,
          .gain = life_.gain.variance,
          .drift = life_.drift,
          .window = settings_.window};
}

void LiveModel::retune(const ModelSettings& settings) {
  const bool has_other_limit =
      settings.max_drift != settings_.max_drift || settings.on_drift != settings_.on_drift;
  if (has_other_limit && (life_.is_settled() || life_.is_frozen)) is_in_step_ = false;
  settings_ = settings;
  learner_.retune(learner_settings());
}

void LiveModel::store(Fields& field) {
  field(1, tags_)(2, settings_)(3, probe_)(4, tags_behind_width_)(5, kept_width_)(6, axes_)(7, left_out_);
  if (field.is_loading()) forget();
  field(8, version_)(9, versions_)(10, epoch_)(11, learner_)(12, life_)(13, published_)(14, first_of_epoch_);
  is_current_ = is_current_ && !field.is_loading();
  field(15, is_current_)(16, is_in_step_);
}

}  // namespace mife
