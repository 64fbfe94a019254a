#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <vector>

namespace mife {

// Ascending, for keys that are not NaN.
template <class Key>
void vector_sort(std::vector<Key>& keys) {
  static const thread_local hwy::Sorter sorter;
  // Highway 1.0 reads past the end of the keys, which crashes at the end of mapped memory.
  constexpr std::size_t spare = 256;
  keys.reserve(keys.size() + spare);
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace mife
