#include "core/projection/learner.h"

#include <algorithm>
#include <cmath>

#include "core/dimension/intrinsic_dimension.h"
#include "core/linalg/product.h"
#include "core/scores/explained_variance.h"

namespace mife {
namespace {

// Eigenvalues closer than this count as tied. Tags that depend on nothing all have one near 1, and
// without a preference noise would swap them in and out of the vectors from window to window.
constexpr float tie_margin = 0.05F;

ModelSettings with_memory_for(Learner::Input input, ModelSettings settings) {
  if (input == Learner::Input::whole_file) settings.memory = settings.memory.value_or(max_memory_rows);
  return settings;
}

Matrix with_largest_entries_positive(Matrix axes) {
  for (std::size_t index = 0; index < axes.rows(); ++index) {
    const auto axis = axes.row(index);
    if (*std::ranges::max_element(axis, {}, [](float entry) { return std::abs(entry); }) >= 0) continue;
    for (float& entry : axis) entry = -entry;
  }
  return axes;
}

double trace(const Matrix& matrix) {
  double sum = 0;
  for (std::size_t i = 0; i < matrix.rows(); ++i) sum += matrix(i, i);
  return sum;
}

std::size_t intrinsic_width(RowsView sample, const Parallel& parallel) {
  try {
    const double dimension = intrinsic_dimension(sample, DimensionMethod::adlpca, parallel).dimension;
    return std::clamp<std::size_t>(std::lround(dimension), 1, sample.tags);
  } catch (const TooFewRows&) {
    return 1;  // Such a start is not real data, so a live stream will choose again.
  }
}

}  // namespace

Learner::Learner(std::size_t tags, const ModelSettings& settings, const Parallel& parallel, Input input)
    : settings_(with_memory_for(input, settings)),
      parallel_(parallel),
      input_(input),
      sample_(tags, settings_.sample_rows()),
      intake_(ProjectionMethod::make(tags, settings, parallel)),
      scales_(std::make_shared<ScoreTable>(tags)),
      sample_scores_(0, tags),
      stale_slots_(history_sample_rows),
      stale_groups_(divide_up(tags, group_size)) {}

void Learner::learn(RowsView window) {
  const double decay = settings_.decay(window.size());
  const HistorySample::Draw draw = sample_.draw(window, decay);
  set_scales(intake_->add(sample_, draw, decay));
  sample_.take(draw);
  for (const auto& pick : draw.picks) stale_slots_[pick.slot] = true;
  if (settings_.method == Method::mife)
    update_whitened_axes(static_cast<double>(window.size()) / draw.weight);
}

void Learner::set_scales(std::vector<ProjectionMethod::NewScale> changed) {
  if (changed.empty()) return;
  auto scales = std::make_shared<ScoreTable>(*scales_);
  for (auto& [tag, scale] : changed) {
    scales->set(tag, std::move(scale));
    stale_groups_[tag / group_size] = true;
  }
  scales_ = std::move(scales);
}

void Learner::update_whitened_axes(double share) {
  if (trace(matrix()) == 0) return;  // A window in which nothing moves would only stretch the axes.
  if (whitened_) {
    whitened_->update(matrix(), share);
  } else {
    whitened_ = std::make_unique<WhitenedAxes>(choose_eigenpairs());
  }
}

Matrix Learner::axes(std::size_t count, const Matrix& preferred) {
  if (!whitened_) return with_largest_entries_positive(eigenpairs(count, preferred).vectors);
  Matrix axes = input_ == Input::live ? whitened_->whitened() : whitened_->axes();
  axes.resize_rows(count);
  return with_largest_entries_positive(std::move(axes));
}

Matrix Learner::choose_axes() {
  return whitened_ ? axes(whitened_->axes().rows())
                   : with_largest_entries_positive(choose_eigenpairs().vectors);
}

Eigenpairs Learner::eigenpairs(std::size_t count, const Matrix& preferred) {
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

Eigenpairs Learner::choose_eigenpairs() {
  using Rule = Components::Rule;
  if (settings_.components.rule == Rule::fixed) return eigenpairs(settings_.components.count);
  if (settings_.components.rule == Rule::intrinsic) return eigenpairs(intrinsic_width(sample(), parallel_));
  Eigenpairs pairs = eigenpairs(std::min(max_automatic_components, scales_->tags()));
  const std::vector<double> held = explained_shares(pairs);
  const auto enough = std::ranges::find_if(held, [&](double share) { return share >= settings_.retain; });
  pairs.values.resize(std::min<std::size_t>(held.size(), enough - held.begin() + 1));
  pairs.vectors.resize_rows(pairs.values.size());
  return pairs;
}

std::vector<double> Learner::explained_shares(const Eigenpairs& candidates) {
  if (settings_.method == Method::mi || settings_.method == Method::mipca) {
    return explained_variance(sample_scores(),
                         product(sample_scores(), loadings_of(candidates.vectors, *scales_)));
  }
  // For `pca` the eigenvalues are the variances, and for `mife` this is the paper's rule.
  constexpr double rounding = 1e-6;
  const double total = trace(matrix());
  std::vector<double> shares;
  double sum = 0;
  for (const float value : candidates.values) {
    sum += value;
    shares.push_back(total > 0 ? (sum / total) + rounding : 1);
  }
  return shares;
}

Model Learner::model(const Matrix& axes) {
  return {scales_, axes, sample_scores()};
}

const Matrix& Learner::sample_scores() {
  const RowsView rows = sample_.rows();
  sample_scores_.resize_rows(rows.size());
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (stale_slots_[slot]) scales_->score(rows.slice(slot, 1), sample_scores_, slot);
    stale_slots_[slot] = false;
  }
  for (std::size_t group = 0; group < stale_groups_.size(); ++group) {
    if (stale_groups_[group]) scales_->rescore_group(rows, group * group_size, sample_scores_);
    stale_groups_[group] = false;
  }
  return sample_scores_;
}

void Learner::grow(std::size_t tags) {
  sample_.insert_columns(scales_->tags(), tags - scales_->tags());
  intake_->grow(tags);
  if (whitened_) whitened_->grow(tags);
  auto scales = std::make_shared<ScoreTable>(*scales_);
  scales->grow(tags);
  scales_ = std::move(scales);
  sample_scores_ = Matrix(0, tags);
  stale_groups_.assign(divide_up(tags, group_size), true);
}

void Learner::retune(const ModelSettings& settings) {
  settings_ = settings;
  sample_.set_capacity(settings.sample_rows());
}

void Learner::persist(Archive& archive) {
  archive(sample_, *intake_, solver_);
  archive.maybe(scales_, std::make_shared<ScoreTable>);
  archive.maybe(whitened_, std::make_unique<WhitenedAxes>);
  if (archive.is_loading()) stale_groups_.assign(stale_groups_.size(), true);
}

}  // namespace mife
