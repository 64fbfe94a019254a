#include "core/methods/intake.h"

#include "core/methods/correlation.h"
#include "core/methods/moments.h"
#include "core/methods/share_entropy.h"
#include "core/mi/pooled_mi.h"

namespace mife {
namespace {

using Draw = HistorySample::Draw;

std::vector<Intake::NewScale> z_scales(const Moments& moments) {
  std::vector<Intake::NewScale> scales;
  scales.reserve(moments.tags());
  for (std::size_t tag = 0; tag < moments.tags(); ++tag) scales.push_back({tag, moments.scale(tag)});
  return scales;
}

class MiIntake : public Intake {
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

class MipcaIntake : public Intake {
 public:
  MipcaIntake(std::size_t tags, std::size_t bins, const Parallel& parallel)
      : moments_(tags), pooled_(tags, bins, Measure::bits), parallel_(parallel) {}

  std::vector<NewScale> add(const HistorySample& sample, const Draw& draw, double decay) override {
    pooled_.add(sample, draw, decay, parallel_);
    moments_.add(draw.window, decay);
    return z_scales(moments_);
  }
  const Matrix& matrix() const override { return pooled_.matrix(); }
  void grow(std::size_t tags) override {
    moments_.grow(tags);
    pooled_.grow(tags);
  }
  void persist(Archive& archive) override { archive(moments_, pooled_); }

 private:
  Moments moments_;
  PooledMi pooled_;
  const Parallel& parallel_;
};

class PcaIntake : public Intake {
 public:
  PcaIntake(std::size_t tags, const Parallel& parallel)
      : moments_(tags), correlation_(tags, tags), parallel_(parallel) {}

  std::vector<NewScale> add(const HistorySample& /*sample*/, const Draw& draw, double decay) override {
    const Moments before = moments_;
    moments_.add(draw.window, decay);
    pool_correlation(correlation_, before, moments_, draw.window, draw.weight, parallel_);
    return z_scales(moments_);
  }
  const Matrix& matrix() const override { return correlation_; }
  void grow(std::size_t tags) override {
    moments_.grow(tags);
    correlation_.widen(tags);
    correlation_.resize_rows(tags);
  }
  void persist(Archive& archive) override { archive(moments_, correlation_); }

 private:
  Moments moments_;
  Matrix correlation_;
  const Parallel& parallel_;
};

class MifeIntake : public Intake {
 public:
  MifeIntake(std::size_t tags, const Parallel& parallel) : moments_(tags), parallel_(parallel) {}

  std::vector<NewScale> add(const HistorySample& /*sample*/, const Draw& draw, double decay) override {
    matrix_ = share_entropy_mi(draw.window, parallel_);
    moments_.add(draw.window, decay);
    return z_scales(moments_);
  }
  const Matrix& matrix() const override { return matrix_; }
  void grow(std::size_t tags) override { moments_.grow(tags); }
  void persist(Archive& archive) override { archive(moments_, matrix_); }

 private:
  Moments moments_;
  Matrix matrix_;
  const Parallel& parallel_;
};

}  // namespace

std::unique_ptr<Intake> Intake::make(std::size_t tags, const ModelSettings& settings,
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
