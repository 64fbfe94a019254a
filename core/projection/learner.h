#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/methods/projection_method.h"
#include "core/projection/fit_schedule.h"
#include "core/projection/model.h"

namespace mife {

// What the windows so far have taught: each tag's scale, and the axes.
class Learner {
 public:
  // A whole file is learned without forgetting, unless the settings give a memory.
  using Input = ProjectionMethod::Input;

  // It takes its tags from its first window, and little memory before that.
  Learner(const ModelSettings& settings, const Parallel& parallel, Input input = Input::live);

  // Every window enters the history. Returns whether there is news for the model.
  bool learn(RowsView window);

  // Fits follow the rows loosely. This brings all up to date, for a model that is to last.
  void tighten() { fit(0); }

  // The leading axes as rows, each with its largest entry positive. Among eigenvalues that are all but
  // equal, directions in the span of `preferred` come first.
  Matrix axes(std::size_t count, const Matrix& preferred = {});

  // Whether only the noise of the sample speaks for the axes that it gave last, and against these.
  bool does_as_well(const Matrix& other);

  // As many axes as the settings ask for.
  Matrix choose_axes();

  // The model on these axes, with the history sample as its usual rows.
  Model model(const Matrix& axes);

  // Fitted anew now and then, or when asked. Null if the method fills nothing in.
  std::shared_ptr<const GapFiller> filler(bool must_be_fresh = false);

  // The share of the history sample's variance that the first axis holds, the first two, and so on.
  std::vector<double> variance_held(const Matrix& axes);

  // Frees what it has worked out for the calls since the last window.
  void rest() { sample_scores_ = {}; }

  bool is_empty() const { return sample().empty(); }
  bool can_change_width() const { return method_->can_change_width(); }
  const Matrix& matrix() const { return method_->matrix(); }
  RowsView sample() const { return sample_.rows(); }
  const std::shared_ptr<const ScoreTable>& scales() const { return scales_; }

  void grow(std::size_t tags);
  void retune(const ModelSettings& settings);
  void store(Fields& field);

 private:
  // How well some axes suit the sample's scores.
  struct Holding {
    double mean_square;
    double mean_held;
    double gain;  // The share that they hold beyond the last axes.
  };

  void fit(double tolerance);  // Keeps the scales that are off by less, in scores.
  void round_new_rows(const HistorySample::Draw& draw);
  double excess_of(const HistorySample::Draw& draw) const;
  bool catch_up(double lag);
  Matrix finish(Matrix axes);
  Holding holding_of(const Matrix& axes);
  void adopt(Matrix axes, const Holding& holding);
  ProjectionMethod::History history();
  const Matrix& sample_scores();
  Matrix refined(Matrix axes);

  ModelSettings settings_;
  bool is_live_;
  HistorySample sample_;
  std::unique_ptr<ProjectionMethod> method_;
  std::shared_ptr<const ScoreTable> scales_;  // Replaced, never changed: published models share it.

  FitSchedule schedule_;
  Matrix axes_;                  // The last that were found, by which new rows are judged,
  double mean_square_ = 0;       // and of a sample row's scores then: their sum of squares,
  double mean_unexplained_ = 0;  // and what those axes left of it.
  bool has_stepped_ = false;     // They have moved on from those of the last fit.

  std::shared_ptr<const GapFiller> filler_;
  std::uint64_t windows_ = 0;
  std::uint64_t filler_windows_ = 0;  // Those that had been learned when it was fitted,
  std::uint64_t rescaled_tags_ = 0;   // and the scales that have changed since.

  Matrix sample_scores_;  // Made when asked for.
};

}  // namespace mife
