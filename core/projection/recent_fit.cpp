#include "core/projection/recent_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg/product.h"
#include "core/projection/model.h"
#include "core/rows/recent_rows.h"
#include "core/rows/tag_pattern.h"

namespace mife {
namespace {

bool is_stale(const TagScale& scale, RowsView rows, std::size_t tag) {
  const bool should_move = rows.size() == RecentRows::capacity && scale.has_many_values();
  double first = missing;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double value = rows.at(row, tag);
    if (!std::isfinite(value)) continue;
    if (!should_move || (std::isfinite(first) && value != first)) return false;
    first = value;
  }
  return true;
}

std::vector<RecentFit::Contributor> largest(const std::vector<double>& parts, double total,
                                            std::span<const std::string> tags) {
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t tag) { return parts[tag]; });
  std::vector<RecentFit::Contributor> contributors;
  for (const std::size_t tag : std::span(order).first(std::min(order.size(), RecentFit::most_named))) {
    if (parts[tag] > 0) contributors.push_back({tags[tag], parts[tag] / total});
  }
  return contributors;
}

void find_mismatches(const Model& model, RowsView rows, std::span<const std::string> tags, RecentFit& fit) {
  std::vector<std::string> present;
  std::vector<std::size_t> absent;
  std::size_t needed = 0;
  for (std::size_t tag = 0; tag < std::min(tags.size(), rows.tags); ++tag) {
    const bool is_needed = tag < model.tags() && !model.leaves_out(tag);
    std::size_t row = 0;
    while (row < rows.size() && !std::isfinite(rows.at(row, tag))) ++row;
    if (row < rows.size()) present.push_back(tags[tag]);
    if (row == rows.size() && is_needed) absent.push_back(tag);
    needed += is_needed ? 1 : 0;
  }
  if (present.empty()) return;
  fit.lacks_all_tags = absent.size() == needed;
  for (const std::size_t tag : std::span(absent).first(std::min(absent.size(), RecentFit::most_named))) {
    const auto [nearest, is_variant] = nearest_name(tags[tag], present);
    if (is_variant || fit.lacks_all_tags) fit.mismatches.push_back({tags[tag], present[nearest]});
  }
}

}  // namespace

RecentFit RecentFit::of(const Model& model, const RecentRows& recent, std::span<const std::string> tags) {
  const RowsView rows = recent.rows();
  if (rows.empty() || rows.tags < model.tags()) return {};
  Matrix scores(0, model.tags());
  model.score(rows, scores);
  const Matrix given_back = product(with_ones(model.vectors_of(rows)), model.residual().reconstruction());
  std::vector<double> by_tag(model.tags());
  double squares = 0;
  double lost = 0;
  double values = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t tag = 0; tag < model.tags(); ++tag) {
      const double score = scores(row, tag);
      if (is_missing_score(scores(row, tag))) continue;
      const double difference = score - given_back(row, tag);
      by_tag[tag] += difference * difference * model.residual().weights()(0, tag);
      squares += score * score;
      lost += difference * difference;
      ++values;
    }
  }
  const double total = std::accumulate(by_tag.begin(), by_tag.end(), 0.0);
  RecentFit fit{.rows = rows.size(), .contributors = largest(by_tag, total, tags)};
  if (squares > 0) fit.explained_variance = std::max(0.0, 1 - (lost / squares));
  if (values > 0) fit.residual = mean_of(recent.residuals());
  for (std::size_t tag = 0; tag < model.tags(); ++tag) {
    if (model.leaves_out(tag) || !is_stale(model.scales()->of(tag), rows, tag)) continue;
    if (++fit.stale_count <= most_named) fit.stale_tags.push_back(tags[tag]);
  }
  find_mismatches(model, rows, tags, fit);
  return fit;
}

}  // namespace mife
