#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/projection/pipeline.h"

namespace mife {

// A pipeline, and all that it has published.
struct LiveStream {
  Pipeline pipeline;
  VectorBatch all;
  std::vector<VectorBatch> batches;

  LiveStream(std::size_t tags, const ModelSettings& settings, const Parallel& parallel = serial)
      : pipeline({.columns = std::vector<std::string>(tags), .settings = settings}, parallel) {}

  LiveStream& send(const Event& event) {
    pipeline.apply(event, [this](VectorBatch&& batch) {
      all.values.insert(all.values.end(), batch.values.begin(), batch.values.end());
      all.coverage.insert(all.coverage.end(), batch.coverage.begin(), batch.coverage.end());
      all.residual.insert(all.residual.end(), batch.residual.begin(), batch.residual.end());
      batches.push_back(std::move(batch));
    });
    return *this;
  }

  ModelStatus status() const { return pipeline.status(); }

  // By the published model, with nothing learned.
  VectorBatch project(const RowBatch& rows) const { return pipeline.model()->project(rows.view()); }
};

inline double relative_rms(std::span<const float> values, std::span<const float> reference) {
  double moved = 0;
  double size = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    moved += std::pow(values[i] - reference[i], 2);
    size += std::pow(reference[i], 2);
  }
  return std::sqrt(moved / size);
}

inline double mean(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline bool all_finite(const VectorBatch& batch) {
  const auto finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(batch.values, finite) && std::ranges::all_of(batch.residual, finite);
}

// Sets one tag in every row to change(its value, the row).
template <class Change>
RowBatch with_tag(RowBatch rows, std::size_t tag, Change change) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    double& value = rows.values[(row * rows.tags) + tag];
    value = change(value, row);
  }
  return rows;
}

inline RowBatch with_constant(RowBatch rows, std::size_t tag, double constant) {
  return with_tag(std::move(rows), tag, [constant](double, std::size_t) { return constant; });
}

inline RowBatch copy_of(RowsView rows) {
  return {.tags = rows.tags, .values = {rows.values.begin(), rows.values.end()}};
}

}  // namespace mife
