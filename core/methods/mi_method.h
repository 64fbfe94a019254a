#pragma once

#include "core/methods/moments.h"
#include "core/methods/projection_method.h"
#include "core/mi/pooled_mi.h"

namespace mife {

// `mi`: normal scores, on the axes of the signed, normalised MI of pooled joint counts.
class MiMethod : public ProjectionMethod {
 public:
  MiMethod(const Parallel& threads, std::size_t bins, Measure measure = Measure::signed_normalised)
      : ProjectionMethod(threads), bins_(bins), pooled_(0, bins, measure) {}

  std::vector<NewScale> add(const HistorySample& sample, const HistorySample::Draw& draw,
                            double decay) override {
    std::vector<NewScale> scales;
    for (const auto& [tag, sorted] : pool(sample, draw, decay))
      scales.push_back({tag, TagScale::normal_scores(sorted)});
    return scales;
  }

  const Matrix& matrix() const override { return pooled_.matrix(); }
  std::size_t bytes_needed(std::size_t tags) const override { return PairTables::bytes_needed(tags, bins_); }
  void grow(std::size_t tags) override { pooled_.grow(tags); }
  void store(Fields& field) override {
    ProjectionMethod::store(field);
    field(2, pooled_);
  }

 protected:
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

// `mipca`: the same with z-scores and plain MI.
class MipcaMethod : public MiMethod {
 public:
  MipcaMethod(const Parallel& threads, std::size_t bins) : MiMethod(threads, bins, Measure::bits) {}

  std::vector<NewScale> add(const HistorySample& sample, const HistorySample::Draw& draw,
                            double decay) override {
    moments_.add(draw.window, decay);
    pool(sample, draw, decay);
    return moments_.scales();
  }

  void grow(std::size_t tags) override {
    MiMethod::grow(tags);
    moments_.grow(tags);
  }
  void store(Fields& field) override {
    MiMethod::store(field);
    field(3, moments_);
  }

 private:
  Moments moments_;
};

}  // namespace mife
