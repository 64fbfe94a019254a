#include "core/methods/projection_method.h"

#include "core/dimension/intrinsic_dimension.h"
#include "core/methods/mi_method.h"
#include "core/methods/mife_method.h"
#include "core/methods/pca_method.h"

namespace mife {
namespace {

// Eigenvalues closer than this count as tied. Tags that depend on nothing all have one near 1, and
// without a preference noise would swap them in and out of the vectors from window to window.
constexpr float tie_margin = 0.05F;

std::size_t intrinsic_width(RowsView sample, const Parallel& parallel) {
  try {
    const double dimension = intrinsic_dimension(sample, DimensionMethod::adlpca, parallel).dimension;
    return std::clamp<std::size_t>(std::lround(dimension), 1, sample.tags);
  } catch (const TooFewRows&) {
    return 1;  // Such a start is not real data, so a live stream will choose again.
  }
}

}  // namespace

std::unique_ptr<ProjectionMethod> ProjectionMethod::make(const ModelSettings& settings,
                                                         const Parallel& parallel, Input input) {
  if (settings.method == Method::mife) return std::make_unique<MifeMethod>(parallel, input);
  if (settings.method == Method::mipca) return std::make_unique<MipcaMethod>(parallel, settings.bins);
  if (settings.method == Method::pca) return std::make_unique<PcaMethod>(parallel);
  return std::make_unique<MiMethod>(parallel, settings, input);
}

Eigenpairs ProjectionMethod::eigenpairs(std::size_t count, const Matrix& preferred) {
  const Matrix preferred_columns(preferred.transposed());
  const auto apply = [&](MatrixView rows) {
    Matrix image = product(rows, matrix(), parallel_);
    if (preferred.rows() == 0) return image;
    Matrix overlap = product(rows, preferred_columns);
    overlap.scale(tie_margin);
    add_product(overlap, preferred, image);
    return image;
  };
  Eigenpairs pairs = solver_.solve({matrix().rows(), apply}, std::min(count, matrix().rows()));
  // The vectors have their width even while fewer tags than that have come.
  pairs.values.resize(count);
  pairs.vectors.resize_rows(count);
  return pairs;
}

Eigenpairs ProjectionMethod::choose_eigenpairs(const History& history) {
  const Components& asked = history.settings.components;
  if (asked.rule == Components::Rule::fixed) return eigenpairs(asked.count);
  if (asked.rule == Components::Rule::intrinsic)
    return eigenpairs(intrinsic_width(history.sample, parallel_));
  Eigenpairs pairs = eigenpairs(std::min(max_automatic_components, history.sample.tags));
  const std::vector<double> shares = retained(pairs, history);
  const auto enough =
      std::ranges::find_if(shares, [&](double share) { return share >= history.settings.retain; });
  pairs.values.resize(std::min<std::size_t>(shares.size(), enough - shares.begin() + 1));
  pairs.vectors.resize_rows(pairs.values.size());
  return pairs;
}

std::vector<double> ProjectionMethod::retained(const Eigenpairs& candidates,
                                               const History& /*history*/) const {
  constexpr double rounding = 1e-6;
  const double total = trace();
  std::vector<double> shares;
  double sum = 0;
  for (const float value : candidates.values) {
    sum += value;
    shares.push_back(total > 0 ? (sum / total) + rounding : 1);
  }
  return shares;
}

double ProjectionMethod::trace() const {
  double sum = 0;
  for (std::size_t i = 0; i < matrix().rows(); ++i) sum += matrix()(i, i);
  return sum;
}

}  // namespace mife
