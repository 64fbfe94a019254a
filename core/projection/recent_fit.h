#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

class Model;
class RecentRows;

// How well a model suits the latest rows.
struct RecentFit {
  static constexpr std::size_t most_named = 8;

  struct Contributor {
    std::string tag;
    double share = 0;  // Of the residual.
  };

  std::size_t rows = 0;
  double explained_variance = missing;    // The share of the squared scores that the vectors give back.
  double residual = missing;              // The mean of those that were published.
  double movement = 0;                    // As LiveModel::movement.
  std::vector<Contributor> contributors;  // Largest first.

  // Tags with no value in these rows, and tags of many values that have stuck at one.
  std::size_t stale_count = 0;
  std::vector<std::string> stale_tags;

  // The model's tags that have no value in these rows, while others do that it may know by these names.
  struct Mismatch {
    std::string tag;
    std::string nearest;
  };
  std::vector<Mismatch> mismatches;
  bool lacks_all_tags = false;  // So the vectors say nothing.

  static RecentFit of(const Model& model, const RecentRows& recent, std::span<const std::string> tags);
};

}  // namespace mife
