#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/projection/dependence_probe.h"
#include "core/projection/learner.h"
#include "core/projection/model_life.h"
#include "core/projection/model_status.h"

namespace mife {

// Learns window by window, and decides which model a stream publishes with, so that a consumer's
// coordinates keep their meaning.
class LiveModel {
 public:
  // Versions and epochs count on from those of `from`.
  LiveModel(std::size_t tags, const ModelSettings& settings, const Parallel& parallel,
            const ModelStatus& from);

  // A window with more tags than before makes the model grow. The models that follow leave out these tags.
  void learn(RowsView window, const std::vector<std::size_t>& left_out);

  void freeze() { life_.is_frozen = true; }
  void thaw();
  // On what has been learned, if that is real data and the stream is not frozen. One that has settled
  // already, and moved since, needs a new epoch for it.
  void settle(bool may_begin_epoch);

  // Freezes on this model. With no version, it gets a new one. One from outside the epoch begins a new,
  // settled epoch.
  void use(std::shared_ptr<const Model> model, std::optional<std::uint64_t> version, bool is_of_this_epoch);

  // Both begin a new epoch: on the learned model, and on nothing.
  void accept();
  void reset();

  bool is_warming_up() const { return life_.is<ModelLife::WarmingUp>(); }
  const std::shared_ptr<const Model>& published() const { return published_; }  // Null while warming up.
  const Learner& learner() const { return learner_; }
  ModelStatus status() const;

  // How far the vectors of the history's rows have moved since the epoch's first model, as relative RMS.
  // 0 once it is settled or frozen.
  double movement() const;

  void retune(const ModelSettings& settings);
  void store(Fields& field);

 private:
  void grow(std::size_t tags);
  void learn_by_stage(RowsView window);
  void start(RowsView window);
  void await_real_data(ModelLife::Provisional stage, RowsView window);
  void follow(ModelLife::Following& stage, RowsView window);
  void take_anchor();
  void follow_anchor(RowsView window);
  void learn_beside(RowsView window);
  void count_towards_settling(ModelLife::Progress& progress, DependenceProbe::Verdict verdict,
                              std::size_t rows);
  Anchor::Alignment measure_drift();
  void judge_latest(RowsView window);
  bool suits_published(const Anchor& anchor) const;
  ModelSettings learner_settings() const;
  bool chooses_width() const { return learner_settings().components.rule != Components::Rule::fixed; }
  void forget();
  void relearn_from(RowsView rows);
  void end_epoch();
  void begin_epoch(const Matrix& axes);
  void take_in(RowsView window) { is_in_step_ = !learner_.learn(window) && is_in_step_; }
  void publish_aligned();
  void publish_again();
  void publish(Model model, const Matrix& axes);

  std::size_t tags_;
  ModelSettings settings_;
  const Parallel& parallel_;
  ModelLife life_;
  Learner learner_;
  DependenceProbe probe_;
  std::size_t tags_behind_width_ = 0;      // Those that had moved when the width was chosen.
  std::optional<std::size_t> kept_width_;  // In place of the settings' rule, until a reset.
  Matrix axes_;
  std::vector<std::size_t> left_out_;
  std::shared_ptr<const Model> published_;
  std::shared_ptr<const Model> first_of_epoch_;  // Until it settles.
  std::uint64_t version_ = 0;
  std::uint64_t versions_;
  std::uint64_t epoch_;
  bool is_in_step_ = false;  // The published model and the drift have had regard to the last fit.
  bool is_current_;  // As the settings were at its start, so that an upgrade changes no stream's vectors.
};

}  // namespace mife
