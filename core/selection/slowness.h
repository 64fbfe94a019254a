// A test against chance for rows in time order.
//
// The G-test takes each row as fresh evidence. Slow tags repeat themselves, so by that test two independent
// random walks depend strongly on each other. With X(k) and C(k) the covariances of a tag's bins and of the
// label's classes with themselves k rows later, chance alone gives G a mean of tr S and a variance of
// 2 tr S^2, where S is the sum over all k of the Kronecker product of X(k) and C(k). G is compared with the
// scaled chi-square of that mean and variance, as in Rao and Scott's second-order correction.
#pragma once

#include <cstddef>
#include <vector>

#include "core/selection/coded_table.h"

namespace mife {

// What is known of the rows' order, beyond what their values show.
struct RowOrder {
  bool is_time_series = false;   // Otherwise rows that come class by class may just have been sorted.
  std::size_t delays_tried = 1;  // Each tag was picked from so many, which gave chance more tries.
};

// For each tag: whether it passes the G-test only because it and the label are both slow. None does in
// shuffled rows.
std::vector<bool> find_spurious_tags(const CodedTable& table, RowOrder order);

// Whether the tag takes two rows or more to bring one row's worth of news.
bool is_slow_tag(const CodedTable& table, std::size_t tag, RowOrder order);

}  // namespace mife
