#pragma once

#include "core/methods/moments.h"
#include "core/methods/projection_method.h"
#include "core/mi/pooled_mi.h"
#include "core/rows/sorted_values.h"

namespace mife {

// Axes from the MI of pooled joint counts.
class PooledMethod : public ProjectionMethod {
 public:
  PooledMethod(const Parallel& threads, std::size_t bins, Measure measure)
      : ProjectionMethod(threads), bins_(bins), pooled_(0, bins, measure) {}

  const Matrix& matrix() const override { return pooled_.matrix(); }
  std::size_t bytes_needed(std::size_t tags) const override { return PairTables::bytes_needed(tags, bins_); }
  void grow(std::size_t tags) override { pooled_.grow(tags); }
  void store(Fields& field) override {
    ProjectionMethod::store(field);
    field(2, pooled_);
  }

 protected:
  PooledMi& pooled() { return pooled_; }
  std::vector<PooledMi::Rebinned> pool(const HistorySample& sample, const HistorySample::Draw& draw,
                                       double decay) {
    return pooled_.add(sample, draw, decay, parallel());
  }

  // Eigenvalues of MI are no variances.
  std::vector<double> retained(const Eigenpairs& candidates, const History& history) const override {
    return history.explained_variance(candidates.vectors);
  }

 private:
  std::size_t bins_;
  PooledMi pooled_;
};

// `mi`: robust scores, and signed, normalised MI.
class MiMethod : public PooledMethod {
 public:
  MiMethod(const Parallel& threads, const ModelSettings& settings, Input input)
      : PooledMethod(threads, settings.bins, Measure::signed_normalised),
        input_(input),
        is_refined_(settings.is_current) {}

  std::vector<NewScale> add(const HistorySample& sample, const HistorySample::Draw& draw,
                            double decay) override {
    std::vector<NewScale> scales;
    for (const auto& [tag, sorted] : pool(sample, draw, decay)) scales.push_back(scale_of(tag, sorted));
    return scales;
  }

  // New bins bring a new scale, but bins do not see a tail grow. A discrete tag's know each of its values.
  std::vector<NewScale> rescale(RowsView sample) override {
    std::vector<NewScale> scales;
    for (std::size_t tag = 0; is_refined_ && tag < sample.tags; ++tag) {
      const std::vector<double> sorted = sorted_values(column_of(sample, tag));
      if (distinct_values(sorted, max_bins + 1).size() > max_bins) scales.push_back(scale_of(tag, sorted));
    }
    return scales;
  }

  void tighten(RowsView sample) override {
    if (is_refined_) pooled().tighten(sample, parallel());
  }

  bool is_refined() const override { return is_refined_; }
  void grow(std::size_t tags) override {
    PooledMethod::grow(tags);
    long_tails_.resize(tags, long_tail);
  }
  void store(Fields& field) override {
    PooledMethod::store(field);
    is_refined_ = is_refined_ && !field.is_loading();
    field(7, is_refined_)(8, long_tails_);
  }

 private:
  static constexpr float long_tail = 4;

  NewScale scale_of(std::size_t tag, std::span<const double> sorted) {
    if (!is_refined_) return {tag, TagScale::normal_scores(sorted)};
    TagScale scale = TagScale::robust(sorted, long_tails_[tag]);
    // A tag near the threshold would otherwise change its kind of scale back and forth, and move the vectors.
    if (input_ == Input::live && scale.has_many_values())
      long_tails_[tag] = scale.linear ? 2 * long_tail : long_tail / 2;
    return {tag, std::move(scale)};
  }

  Input input_;
  bool is_refined_;  // A stream that was stored with normal scores keeps them, and so its vectors.
  std::vector<float> long_tails_;
};

// `mipca`: z-scores and plain MI.
class MipcaMethod : public PooledMethod {
 public:
  MipcaMethod(const Parallel& threads, std::size_t bins) : PooledMethod(threads, bins, Measure::bits) {}

  std::vector<NewScale> add(const HistorySample& sample, const HistorySample::Draw& draw,
                            double decay) override {
    moments_.add(draw.window, decay);
    pool(sample, draw, decay);
    return moments_.scales();
  }

  void grow(std::size_t tags) override {
    PooledMethod::grow(tags);
    moments_.grow(tags);
  }
  void store(Fields& field) override {
    PooledMethod::store(field);
    field(3, moments_);
  }

 private:
  Moments moments_;
};

}  // namespace mife
