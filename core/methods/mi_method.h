#pragma once

#include "core/methods/moments.h"
#include "core/methods/projection_method.h"
#include "core/mi/all_pairs.h"
#include "core/rows/sorted_values.h"

namespace mife {

// Axes from the MI of the history sample.
class SampledMethod : public ProjectionMethod {
 public:
  SampledMethod(const Parallel& threads, std::size_t bins, Measure measure)
      : ProjectionMethod(threads), bins_(bins), pairs_{measure} {}

  bool is_sampled() const override { return true; }
  const Matrix& matrix() const override { return pairs_.matrix; }
  std::size_t bytes_needed(std::size_t tags) const override {
    return ProjectionMethod::bytes_needed(tags) / 2;
  }
  // New tags depend on nothing until the next fit.
  void grow(std::size_t tags) override {
    if (pairs_.matrix.rows() == 0) return;
    pairs_.matrix.widen(tags);
    pairs_.matrix.resize_rows(tags);
  }
  void store(Fields& field) override {
    ProjectionMethod::store(field);
    field(2, SymmetricMatrix{pairs_.matrix});
  }

 protected:
  // `also` gets each tag's sorted values, on any of the threads.
  void measure(RowsView sample, const SortedColumnSink& also = {}) {
    Binning binning(sample.tags, bins_);
    each_sorted_column(sample, parallel(), [&](std::size_t tag, std::span<const double> sorted) {
      binning.set(tag, TagBins::fit(sorted, bins_));
      if (also) also(tag, sorted);
    });
    pairs_.find(binning.encode(sample, parallel()), parallel());
  }

  // Eigenvalues of MI are no variances.
  std::vector<double> retained(const Eigenpairs& candidates, const History& history) const override {
    return history.explained_variance(candidates.vectors);
  }

 private:
  std::size_t bins_;
  AllPairs pairs_;
};

// `mi`: robust scores, and signed, normalised MI.
class MiMethod : public SampledMethod {
 public:
  MiMethod(const Parallel& threads, const ModelSettings& settings, Input input)
      : SampledMethod(threads, settings.bins, Measure::signed_normalised),
        input_(input),
        is_refined_(settings.is_current) {}

  std::vector<TagScale> fit(RowsView sample) override {
    std::vector<TagScale> scales(sample.tags);
    measure(sample,
            [&](std::size_t tag, std::span<const double> sorted) { scales[tag] = scale_of(tag, sorted); });
    return scales;
  }

  bool is_refined() const override { return is_refined_; }
  void grow(std::size_t tags) override {
    SampledMethod::grow(tags);
    long_tails_.resize(tags, long_tail);
  }
  void store(Fields& field) override {
    SampledMethod::store(field);
    is_refined_ = is_refined_ && !field.is_loading();
    field(7, is_refined_)(8, long_tails_);
  }

 private:
  static constexpr float long_tail = 4;

  TagScale scale_of(std::size_t tag, std::span<const double> sorted) {
    if (!is_refined_) return TagScale::normal_scores(sorted);
    TagScale scale = TagScale::robust(sorted, long_tails_[tag]);
    // A tag near the threshold would otherwise change its kind of scale back and forth, and move the vectors.
    if (input_ == Input::live && scale.has_many_values())
      long_tails_[tag] = scale.linear ? 2 * long_tail : long_tail / 2;
    return scale;
  }

  Input input_;
  bool is_refined_;  // A stream that was stored with normal scores keeps them, and so its vectors.
  std::vector<float> long_tails_;
};

// `mipca`: z-scores and plain MI.
class MipcaMethod : public SampledMethod {
 public:
  MipcaMethod(const Parallel& threads, std::size_t bins) : SampledMethod(threads, bins, Measure::bits) {}

  void add(const HistorySample::Draw& draw, double decay) override { moments_.add(draw.window, decay); }
  std::vector<TagScale> fit(RowsView sample) override {
    measure(sample);
    return moments_.scales();
  }

  void grow(std::size_t tags) override {
    SampledMethod::grow(tags);
    moments_.grow(tags);
  }
  void store(Fields& field) override {
    SampledMethod::store(field);
    field(3, moments_);
  }

 private:
  Moments moments_;
};

}  // namespace mife
