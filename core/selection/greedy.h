// Selection by relevance less redundancy, one tag at a time. Among equals the earlier column wins.
// Constant and spurious tags are never taken. slowness.h explains `delays_tried`.
#pragma once

#include <cstddef>
#include <span>

#include "core/selection/coded_table.h"
#include "core/selection/selection.h"

namespace mife {

// Adds the tag F with the largest I(F;C) - mean over s in S of I(F;s).
Selection select_by_mrmr(const CodedTable& table, std::size_t count, std::size_t delays_tried = 1);

// Adds the tag that gives the largest Eva(S) = sum of I(s;C) - sum over all pairs of I(s;t) / |S|^2.
Selection select_by_eva(const CodedTable& table, std::size_t count, std::size_t delays_tried = 1);

Selection score_by_eva(const CodedTable& table, std::span<const std::size_t> tags);

}  // namespace mife
