#pragma once

#include <cstdint>

#include "core/monitor/view_kernel.h"

namespace mife {

// Turns the errors of one row after another into scores, which are about 0 as a rule and 1 at the limit.
class Scorer {
 public:
  enum class Baselines : std::uint8_t {
    fixed,
    following,
    held,  // In an alarm: they move only as far as the plant would have wandered by itself.
  };

  struct Sizes {
    ViewFigures views;  // The RMS over the tags.
    float sensor;
  };

  Scorer() = default;
  explicit Scorer(const MonitorModel& model);

  // Takes up a model after these rows, with its baselines where they have left the errors.
  void start_after(const BlockErrors& errors, const MonitorModel& model);

  // The next rows do not follow the last, so a new level is no step.
  void jump_to(const BlockErrors& errors, const Matrix& scales);

  float score(const BlockErrors& errors, std::size_t row, const MonitorModel& model, Baselines baselines);

  // What a score is made of, for finding the limits.
  Sizes measure(const BlockErrors& errors, std::size_t row, const Matrix& scales, Baselines baselines);
  static float fast_of(const ViewFigures& sizes, const MonitorLimits& limits);
  static float slow_of(const ViewFigures& sizes, const MonitorLimits& limits);

  // The last row as a known upset would hold it.
  KnownUpset upset(const MonitorModel& model) const;

  bool is_known_upset(float score) const { return score < static_cast<float>(own_score_); }
  const Matrix& tracks() const { return tracks_; }

  void store(Fields& field) {
    field(1, tracks_)(2, watched_)(3, haste_)(4, variance_8_)(5, variance_32_)(6, held_rows_)(7, own_score_);
  }

 private:
  Matrix tracks_;
  std::size_t watched_ = 0;
  double haste_ = 1;
  double variance_8_ = 1.0 / 15;  // That smoothing leaves of white noise.
  double variance_32_ = 1.0 / 63;
  std::uint64_t held_rows_ = 0;
  double own_score_ = 0;  // Of the last row, whatever upsets are known.
};

// A known upset scores this much, and one like it in proportion.
inline constexpr float known_upset_score = 0.6F;

}  // namespace mife
