#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/monitor/history.h"
#include "core/support/parallel.h"

namespace mife {

// The history as blocks, in folds of consecutive time.
struct FoldedHistory {
  static constexpr std::size_t folds = 4;

  struct Part {
    Block block;
    std::size_t entry = 0;
    std::size_t fold = 0;
    bool is_sampled = false;
    bool is_surprising = false;
    bool follows = false;  // The part before it.
  };

  std::vector<TagSpan> spans;
  std::vector<Part> parts;

  static FoldedHistory of(const History& history, std::size_t tags, std::span<const std::size_t> hidden,
                          const Parallel& parallel);
};

// Element f has not seen fold f, and the last has seen all.
using FoldRegressions = std::array<std::vector<Regression>, FoldedHistory::folds + 1>;

// Partners are chosen among the tags with the largest entries in `dependence`.
FoldRegressions fit_regressions(const FoldedHistory& history, const Matrix& dependence,
                                const Parallel& parallel);

}  // namespace mife
