#pragma once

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

  // The hidden tags are in ascending order.
  static FoldedHistory of(const History& history, std::size_t tags, std::span<const std::size_t> hidden,
                          const Parallel& parallel);
  void assign_folds(const History& history);
};

}  // namespace mife
