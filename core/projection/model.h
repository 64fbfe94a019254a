#pragma once

#include <cstddef>
#include <memory>

#include "core/linalg/matrix.h"
#include "core/projection/residual_model.h"
#include "core/projection/score_table.h"
#include "core/projection/vector_batch.h"
#include "core/support/parallel.h"

namespace mife {

// One column per axis. A tag that has never varied gets no loading: its first move shows in the
// residual alone.
Matrix loadings_of(const Matrix& axes, const ScoreTable& scales);

// The whole transform from a row to its vector: z = scores(row) * loadings.
class Model {
 public:
  Model() = default;

  // `axes` has one row per component. `usual` are rows, scored by `scales`, whose residual is to be about 1.
  Model(std::shared_ptr<const ScoreTable> scales, const Matrix& axes, const Matrix& usual);

  std::size_t tags() const { return loadings_.rows(); }
  std::size_t width() const { return loadings_.columns(); }
  const Matrix& loadings() const { return loadings_; }

  // Fills in the width, the values, the coverage and the residual. Each row is projected on its own,
  // and tags that came after this model are passed over.
  VectorBatch project(RowsView rows, const Parallel& parallel = serial) const;

  void persist(Archive& archive) {
    archive.maybe(scales_, std::make_shared<ScoreTable>);
    archive(loadings_, residual_);
  }

 private:
  std::shared_ptr<const ScoreTable> scales_;
  Matrix loadings_;
  ResidualModel residual_;
};

}  // namespace mife
