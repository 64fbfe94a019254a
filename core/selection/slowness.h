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

// For each tag: whether it passes the G-test only because it and the label are both slow. None does in
// shuffled rows. Each tag was picked from `delays_tried` delays, which gave chance more tries.
std::vector<bool> find_spurious_tags(const CodedTable& table, std::size_t delays_tried);

}  // namespace mife
