#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/projection/anchor.h"
#include "core/projection/dependence_probe.h"
#include "core/projection/learner.h"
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

  // The published model stays, and learning goes on beside it.
  void freeze() { status_.frozen = true; }
  void thaw();

  // Freezes on this model. With no version, it gets a new one. One from outside the epoch begins a new,
  // settled epoch.
  void use(std::shared_ptr<const Model> model, std::optional<std::uint64_t> version, bool is_of_this_epoch);

  // Both begin a new epoch: on the learned model, and on nothing.
  void accept();
  void reset();

  // Null until the first window is learned.
  const std::shared_ptr<const Model>& published() const { return published_; }
  const Learner* learner() const { return learner_.get(); }
  const ModelStatus& status() const { return status_; }

  void retune(const ModelSettings& settings);
  void persist(Archive& archive);

 private:
  enum class Phase : std::uint8_t {
    provisional,  // No real data yet. What is learned now may be forgotten.
    following,    // Each model is aligned to the one before.
    settled,      // Each model is aligned to the anchor, and published only if it stays close.
  };

  void grow(std::size_t tags);
  void start(RowsView window);
  void await_real_data(RowsView window);
  void follow(RowsView window);
  void follow_anchor(RowsView window);
  void learn_beside(RowsView window);
  bool is_stopped(DependenceProbe::Verdict verdict);
  void anchor_to_published();
  bool suits_published(const Anchor& anchor) const;
  ModelSettings learner_settings() const;
  bool chooses_width() const { return learner_settings().components.rule != Components::Rule::fixed; }
  Anchor::Alignment measure_drift();
  void count_towards_settling(DependenceProbe::Verdict verdict, std::size_t rows);
  void relearn_from(RowsView rows);
  void clear_epoch();
  void begin_epoch(const Matrix& axes);
  void publish_aligned();
  void publish(Model model, const Matrix& axes);

  std::size_t tags_;
  ModelSettings settings_;
  const Parallel& parallel_;
  std::unique_ptr<Learner> learner_;  // Made with the first window, so that a silent stream costs little.
  DependenceProbe probe_;
  Phase phase_ = Phase::provisional;
  bool at_rest_ = false;     // The last verdict was `independent`.
  bool has_rested_ = false;  // The learner holds rows of a plant at rest.
  std::size_t tags_behind_width_ = 0;
  std::uint64_t undecided_rows_ = 0;
  std::uint64_t dependent_rows_ = 0;
  std::optional<std::size_t> kept_width_;  // In place of the settings' rule, until a reset.
  std::unique_ptr<Anchor> anchor_;
  bool is_anchor_firm_ =
      false;  // Otherwise it only measures the drift from a frozen model, and is made anew each time.
  Matrix axes_;
  std::vector<std::size_t> left_out_;
  std::shared_ptr<const Model> published_;
  ModelStatus status_;
};

}  // namespace mife
