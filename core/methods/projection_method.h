#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/linalg/eigensolver.h"
#include "core/methods/model_settings.h"
#include "core/rows/history_sample.h"
#include "core/scores/tag_scale.h"
#include "core/support/parallel.h"

namespace mife {

// All that one method does in its own way: the tags' scales, its matrix, axes, width rule and memory.
// Unless it says otherwise, the axes are the matrix's leading eigenvectors.
class ProjectionMethod {
 public:
  enum class Input : std::uint8_t { live, whole_file };

  // What a width is chosen from.
  struct History {
    const ModelSettings& settings;
    RowsView sample;
    std::function<std::vector<double>(const Matrix& axes)> explained_variance;  // Of the sample's scores.
  };

  // It has no tags until it grows.
  static std::unique_ptr<ProjectionMethod> make(const ModelSettings& settings,
                                                const Parallel& parallel = serial, Input input = Input::live);
  explicit ProjectionMethod(const Parallel& parallel) : parallel_(parallel) {}
  virtual ~ProjectionMethod() = default;

  // Whether its matrix is of the history sample alone, and so need be fitted only when that has changed
  // enough.
  virtual bool is_sampled() const { return false; }
  virtual void add(const HistorySample::Draw& /*draw*/, double /*decay*/) {}
  // Brings the matrix up to date, and gives every tag's scale.
  virtual std::vector<TagScale> fit(RowsView sample) = 0;
  // After each window. `share` is the window's part of all the rows so far.
  virtual void update_axes(double /*share*/, const History& /*history*/) {}

  // As rows. Among eigenvalues that are all but equal, directions in the span of `preferred` come first.
  virtual Matrix axes(std::size_t count, const Matrix& preferred) {
    return eigenpairs(count, preferred).vectors;
  }
  // As many as the settings ask for.
  virtual Matrix choose_axes(const History& history) { return choose_eigenpairs(history).vectors; }
  virtual bool can_change_width() const { return true; }
  // Whether its axes take a step towards the scores' variance, and its gaps are filled in.
  virtual bool is_refined() const { return false; }

  const Parallel& parallel() const { return parallel_; }
  virtual const Matrix& matrix() const = 0;
  virtual std::size_t bytes_needed(std::size_t tags) const {
    return 2 * tags * round_up(tags, group_size) * sizeof(float);
  }
  virtual void grow(std::size_t tags) = 0;
  virtual void store(Fields& field) { field(1, solver_); }

 protected:
  // Element k is what the first k + 1 candidates count for against `retain`: here, their share of the trace.
  virtual std::vector<double> retained(const Eigenpairs& candidates, const History& history) const;
  Eigenpairs choose_eigenpairs(const History& history);
  double trace() const;

 private:
  Eigenpairs eigenpairs(std::size_t count, const Matrix& preferred = {});

  const Parallel& parallel_;
  Eigensolver solver_;
};

}  // namespace mife
