#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/linalg/matrix.h"
#include "core/methods/model_settings.h"
#include "core/scores/tag_scale.h"
#include "core/rows/history_sample.h"
#include "core/support/parallel.h"

namespace mife {

// The part in which the methods differ: the tags' scales, the matrix, and how a window enters it.
//
//   mi     normal scores   signed, normalised MI   pooled joint counts
//   mipca  z-scores        plain MI                pooled joint counts
//   pca    z-scores        correlation             pooled co-moments
//   mife   z-scores        share-entropy MI        of the last window alone; see WhitenedAxes
class ProjectionMethod {
 public:
  struct NewScale {
    std::size_t tag;
    TagScale scale;
  };

  static std::unique_ptr<ProjectionMethod> make(std::size_t tags, const ModelSettings& settings,
                                      const Parallel& parallel);

  virtual ~ProjectionMethod() = default;

  // Takes in the draw's window, which `sample` has not taken yet. Returns the scales that changed.
  virtual std::vector<NewScale> add(const HistorySample& sample, const HistorySample::Draw& draw,
                                    double decay) = 0;

  virtual const Matrix& matrix() const = 0;
  virtual void grow(std::size_t tags) = 0;
  virtual void persist(Archive& archive) = 0;
};

}  // namespace mife
