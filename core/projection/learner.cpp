#include "core/projection/learner.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/product.h"
#include "core/projection/variance_held.h"

namespace mife {
namespace {

// Eigenvalues closer than this count as tied. Tags that depend on nothing all have one near 1, and
// without a preference noise would swap them in and out of the vectors from window to window.
constexpr float tie_margin = 0.05F;

// A sample larger than the memory would hold rows that the counts have forgotten.
std::size_t sample_capacity(const ModelSettings& settings) {
  return std::min<std::uint64_t>(history_sample_rows,
                                 std::max<std::uint64_t>(settings.memory_rows(), settings.window));
}

void make_largest_entries_positive(Matrix& axes) {
  for (std::size_t index = 0; index < axes.rows(); ++index) {
    const auto axis = axes.row(index);
    if (*std::ranges::max_element(axis, {}, [](float entry) { return std::abs(entry); }) >= 0) continue;
    for (float& entry : axis) entry = -entry;
  }
}

}  // namespace

Learner::Learner(std::size_t tags, const ModelSettings& settings, const Parallel& parallel)
    : settings_(settings),
      parallel_(parallel),
      sample_(tags, sample_capacity(settings)),
      pooled_(tags, settings.bins, Measure::signed_normalised),
      scales_(std::make_shared<ScoreTable>(tags)),
      sample_scores_(0, tags),
      stale_slots_(history_sample_rows),
      stale_groups_(divide_up(tags, group_size)) {}

void Learner::learn(RowsView window) {
  const double decay =
      std::exp(-static_cast<double>(window.size()) / static_cast<double>(settings_.memory_rows()));
  const HistorySample::Draw draw = sample_.draw(window, decay);
  const auto rebinned = pooled_.add(sample_, draw, decay, parallel_);
  sample_.take(draw);
  for (const auto& pick : draw.picks) stale_slots_[pick.slot] = true;
  if (rebinned.empty()) return;
  auto scales = std::make_shared<ScoreTable>(*scales_);
  for (const auto& [tag, sorted] : rebinned) {
    scales->set(tag, TagScale::normal_scores(sorted));
    stale_groups_[tag / group_size] = true;
  }
  scales_ = std::move(scales);
}

Matrix Learner::axes(std::size_t count, const Matrix& preferred) {
  const Matrix preferred_columns(preferred.transposed());
  const auto apply = [&](MatrixView rows) {
    Matrix image = product(rows, matrix(), parallel_);
    if (preferred.rows() == 0) return image;
    Matrix overlap = product(rows, preferred_columns);
    overlap.scale(tie_margin);
    add_product(overlap, preferred, image);
    return image;
  };
  Matrix axes = solver_.solve({matrix().rows(), apply}, count).vectors;
  make_largest_entries_positive(axes);
  return axes;
}

Matrix Learner::choose_axes() {
  if (settings_.components.rule == Components::Rule::fixed) return axes(settings_.components.count);
  Matrix candidates = axes(std::min(max_automatic_components, scales_->tags()));
  const Matrix vectors = product(sample_scores(), loadings_of(candidates, *scales_));
  const std::vector<double> held = variance_held(sample_scores(), vectors);
  const auto enough = std::ranges::find_if(held, [&](double share) { return share >= settings_.retain; });
  candidates.resize_rows(std::min<std::size_t>(held.size(), enough - held.begin() + 1));
  return candidates;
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

}  // namespace mife
