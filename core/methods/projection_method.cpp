#include "core/methods/projection_method.h"

#include "core/methods/correlation.h"
#include "core/methods/moments.h"
#include "core/methods/share_entropy.h"
#include "core/mi/pooled_mi.h"

namespace mife {
namespace {

using Draw = HistorySample::Draw;

class MiIntake : public ProjectionMethod {
 public:
  MiIntake(std::size_t tags, std::size_t bins, const Parallel& parallel)
      : pooled_(tags, bins, Measure::signed_normalised), parallel_(parallel) {}

  std::vector<NewScale> add(const HistorySample& sample, const Draw& draw, double decay) override {
    std::vector<NewScale> scales;
    for (const auto& [tag, sorted] : pooled_.add(sample, draw, decay, parallel_)) {
      scales.push_back({tag, TagScale::normal_scores(sorted)});
    }
    return scales;
  }
  const Matrix& matrix() const override { return pooled_.matrix(); }
  void grow(std::size_t tags) override { pooled_.grow(tags); }
  void persist(Archive& archive) override { archive(pooled_); }

 private:
  PooledMi pooled_;
  const Parallel& parallel_;
};

// The methods that project z-scores. They differ in their matrix alone.
class ZScoredIntake : public ProjectionMethod {
 public:
  ZScoredIntake(std::size_t tags, const Parallel& parallel) : moments_(tags), parallel_(parallel) {}

  std::vector<NewScale> add(const HistorySample& sample, const Draw& draw, double decay) final {
    const Moments before = moments_;
    moments_.add(draw.window, decay);
    add_to_matrix({sample, draw, decay, before, moments_, parallel_});
    std::vector<NewScale> scales;
    scales.reserve(moments_.tags());
    for (std::size_t tag = 0; tag < moments_.tags(); ++tag) scales.push_back({tag, moments_.scale(tag)});
    return scales;
  }
  void grow(std::size_t tags) final {
    moments_.grow(tags);
    grow_matrix(tags);
  }
  void persist(Archive& archive) final {
    archive(moments_);
    persist_matrix(archive);
  }

 protected:
  struct Step {
    const HistorySample& sample;
    const Draw& draw;
    double decay;
    const Moments& before;
    const Moments& after;
    const Parallel& parallel;
  };

 private:
  virtual void add_to_matrix(const Step& step) = 0;
  virtual void grow_matrix(std::size_t tags) = 0;
  virtual void persist_matrix(Archive& archive) = 0;

  Moments moments_;
  const Parallel& parallel_;
};

class MipcaIntake : public ZScoredIntake {
 public:
  MipcaIntake(std::size_t tags, std::size_t bins, const Parallel& parallel)
      : ZScoredIntake(tags, parallel), pooled_(tags, bins, Measure::bits) {}

  const Matrix& matrix() const override { return pooled_.matrix(); }

 private:
  void add_to_matrix(const Step& step) override {
    pooled_.add(step.sample, step.draw, step.decay, step.parallel);
  }
  void grow_matrix(std::size_t tags) override { pooled_.grow(tags); }
  void persist_matrix(Archive& archive) override { archive(pooled_); }

  PooledMi pooled_;
};

class PcaIntake : public ZScoredIntake {
 public:
  PcaIntake(std::size_t tags, const Parallel& parallel)
      : ZScoredIntake(tags, parallel), correlation_(tags, tags) {}

  const Matrix& matrix() const override { return correlation_; }

 private:
  void add_to_matrix(const Step& step) override {
    pool_correlation(correlation_, step.before, step.after, step.draw.window, step.draw.weight,
                     step.parallel);
  }
  void grow_matrix(std::size_t tags) override {
    correlation_.widen(tags);
    correlation_.resize_rows(tags);
  }
  void persist_matrix(Archive& archive) override { archive(correlation_); }

  Matrix correlation_;
};

class MifeIntake : public ZScoredIntake {
 public:
  using ZScoredIntake::ZScoredIntake;

  const Matrix& matrix() const override { return matrix_; }

 private:
  void add_to_matrix(const Step& step) override {
    matrix_ = share_entropy_mi(step.draw.window, step.parallel);
  }
  void grow_matrix(std::size_t /*tags*/) override {}
  void persist_matrix(Archive& archive) override { archive(matrix_); }

  Matrix matrix_;
};

}  // namespace

std::unique_ptr<ProjectionMethod> ProjectionMethod::make(std::size_t tags, const ModelSettings& settings,
                                     const Parallel& parallel) {
  switch (settings.method) {
    case Method::mife:
      return std::make_unique<MifeIntake>(tags, parallel);
    case Method::mipca:
      return std::make_unique<MipcaIntake>(tags, settings.bins, parallel);
    case Method::pca:
      return std::make_unique<PcaIntake>(tags, parallel);
    case Method::mi:
      break;
  }
  return std::make_unique<MiIntake>(tags, settings.bins, parallel);
}

}  // namespace mife
