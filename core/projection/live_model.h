#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/projection/anchor.h"
#include "core/projection/dependence_probe.h"
#include "core/projection/learner.h"
#include "core/projection/model_status.h"

namespace mife {

// Learns window by window, and decides which model a stream publishes with, so that a consumer's
// coordinates keep their meaning: at first aligned to the model before, and once settled to the anchor.
class LiveModel {
 public:
  LiveModel(std::size_t tags, const ModelSettings& settings, const Parallel& parallel);

  void learn(RowsView window);

  // Null until the first window is learned.
  const Model* published() const { return published_.get(); }
  const ModelStatus& status() const { return status_; }

 private:
  void follow_until_settled(RowsView window);
  void follow_anchor();
  bool is_first_real_data(DependenceProbe::Verdict verdict, std::size_t window_rows);
  void begin_epoch(const Matrix& axes);
  void publish(Model model, const Matrix& axes);

  std::size_t tags_;
  ModelSettings settings_;
  const Parallel& parallel_;
  std::unique_ptr<Learner> learner_;  // Made with the first window, so that a silent stream costs little.
  DependenceProbe probe_;
  bool seen_real_data_ = false;
  bool was_at_rest_ = false;
  std::uint64_t dependent_rows_ = 0;
  std::unique_ptr<Anchor> anchor_;
  Matrix axes_;
  std::shared_ptr<const Model> published_;
  ModelStatus status_;
};

}  // namespace mife
