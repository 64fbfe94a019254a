// Selection by relevance less redundancy, one tag at a time. Among equals the earlier column wins.
// Constant and spurious tags are never taken, nor are slow ones that fail the G-test.
#pragma once

#include <cstddef>
#include <span>

#include "core/selection/coded_table.h"
#include "core/selection/selection.h"
#include "core/selection/slowness.h"

namespace mife {

// Adds the tag F with the largest I(F;C) - mean over s in S of I(F;s).
Selection select_by_mrmr(const CodedTable& table, std::size_t count, RowOrder order = {});

// Adds the tag that gives the largest Eva(S) = sum of I(s;C) - sum over all pairs of I(s;t) / |S|^2.
Selection select_by_eva(const CodedTable& table, std::size_t count, RowOrder order = {});

Selection score_by_eva(const CodedTable& table, std::span<const std::size_t> tags);

}  // namespace mife
