#include "core/projection/model.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/linalg/product.h"

namespace mife {

Matrix loadings_of(const Matrix& axes, const ScoreTable& scales) {
  Matrix loadings(axes.transposed());
  for (std::size_t tag = 0; tag < scales.tags(); ++tag) {
    if (!scales.of(tag).varies()) std::ranges::fill(loadings.row(tag), 0.0F);
  }
  return loadings;
}

Model::Model(std::shared_ptr<const ScoreTable> scales, const Matrix& axes, const Matrix& usual,
             std::shared_ptr<const GapFiller> filler)
    : scales_(std::move(scales)),
      loadings_(loadings_of(axes, *scales_)),
      residual_(usual, product(usual, loadings_)),
      filler_(std::move(filler)) {}

Model::Model(std::span<const ModelTag> parts) : loadings_(parts.size(), parts.front().loadings.size()) {
  auto scales = std::make_shared<ScoreTable>(tags());
  Matrix reconstruction(tags(), width() + 1);
  Matrix weights(1, tags());
  GapFiller filler;
  for (std::size_t tag = 0; tag < tags(); ++tag) {
    scales->set(tag, parts[tag].scale);
    std::ranges::copy(parts[tag].loadings, loadings_.row(tag).begin());
    std::ranges::copy(parts[tag].reconstruction, reconstruction.row(tag).begin());
    weights(0, tag) = parts[tag].weight;
    filler.tags.push_back(parts[tag].fill);
    if (parts[tag].left_out) left_out_.push_back(tag);
  }
  scales_ = std::move(scales);
  if (std::ranges::any_of(parts, [](const ModelTag& part) {
        return !part.fill.weights.empty() || !part.scale.limits.empty();
      }))
    filler_ = std::make_shared<GapFiller>(std::move(filler));
  residual_ = ResidualModel::of_parts(Matrix(reconstruction.transposed()), std::move(weights));
}

bool Model::leaves_out(std::size_t tag) const {
  return std::ranges::binary_search(left_out_, tag);
}

ModelTag Model::part(std::size_t tag) const {
  ModelTag part{leaves_out(tag),
                scales_->of(tag),
                {loadings_.row(tag).begin(), loadings_.row(tag).end()},
                std::vector<float>(width() + 1),
                residual_.weights()(0, tag)};
  for (std::size_t i = 0; i <= width(); ++i) part.reconstruction[i] = residual_.reconstruction()(i, tag);
  if (filler_ && tag < filler_->tags.size()) part.fill = filler_->tags[tag];
  return part;
}

bool Model::operator==(const Model& other) const {
  if (this == &other) return true;
  if (loadings_ != other.loadings_) return false;
  for (std::size_t tag = 0; tag < tags(); ++tag) {
    if (part(tag).fill != other.part(tag).fill) return false;
  }
  return residual_ == other.residual_ && left_out_ == other.left_out_ && *scales_ == *other.scales_;
}

void Model::score(RowsView rows, Matrix& scores) const {
  scores.resize_rows(rows.size());
  scales_->score(rows, scores, 0, ScoreTable::Wild::beyond_limit);
  for (const std::size_t tag : left_out_) {
    for (std::size_t row = 0; row < rows.size(); ++row) scores(row, tag) = missing_score;
  }
}

Matrix Model::vectors_of(RowsView rows) const {
  return Matrix(project(rows).view());
}

VectorBatch Model::project(RowsView rows, const Parallel& parallel) const {
  constexpr std::size_t rows_per_block = 24;  // Few enough for the first cache, and whole register blocks.
  constexpr std::size_t cells_per_job = 1U << 18U;
  const std::size_t rows_per_job = round_up(divide_up(cells_per_job, rows.tags), rows_per_block);
  VectorBatch batch{.width = width(),
                    .values = std::vector<float>(rows.size() * width()),
                    .coverage = std::vector<float>(rows.size()),
                    .residual = std::vector<float>(rows.size())};
  parallel.for_each(divide_up(rows.size(), rows_per_job), [&](std::size_t job) {
    const std::size_t end = std::min(rows.size(), (job + 1) * rows_per_job);
    Matrix scores(0, tags());
    std::optional<GapFiller::Rows> gaps;
    if (filler_) gaps.emplace(*filler_, *scales_, left_out_);
    for (std::size_t first = job * rows_per_job; first < end; first += rows_per_block) {
      const std::size_t count = std::min(rows_per_block, end - first);
      score(rows.slice(first, count), scores);
      const Matrix vectors = product(gaps ? gaps->filled(scores) : scores, loadings_);
      for (std::size_t row = 0; row < count; ++row) {
        std::ranges::copy(vectors.row(row), &batch.values[(first + row) * width()]);
      }
      residual_.assess(vectors, scores, &batch.residual[first], &batch.coverage[first]);
    }
  });
  if (left_out_.empty()) return batch;
  const auto all = static_cast<float>(tags());
  for (float& share : batch.coverage)
    share = std::round(share * all) / std::max(1.0F, all - static_cast<float>(left_out_.size()));
  return batch;
}

}  // namespace mife
