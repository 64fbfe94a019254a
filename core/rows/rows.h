#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Any value that is not finite counts as missing. This is the one that we write.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// Row after row, one value per tag.
struct RowsView {
  std::span<const double> values;
  std::size_t tags = 1;

  std::size_t size() const { return values.empty() ? 0 : values.size() / tags; }
  bool empty() const { return values.empty(); }
  double at(std::size_t row, std::size_t tag) const { return values[(row * tags) + tag]; }
  std::span<const double> row(std::size_t index) const { return values.subspan(index * tags, tags); }
  RowsView slice(std::size_t first, std::size_t count) const {
    return {values.subspan(first * tags, count * tags), tags};
  }
};

struct RowBatch {
  std::size_t tags = 1;
  std::vector<double> values;
  std::vector<std::int64_t> time_ns;  // One per row, or none at all.
  bool has_own_times = true;          // Otherwise they are arrival times, on which no vector may depend.
  bool is_normal = false;             // History of normal running.

  RowsView view() const { return {values, tags}; }
  std::size_t size() const { return values.empty() ? 0 : values.size() / tags; }
  void append(std::span<const double> rows) { values.insert(values.end(), rows.begin(), rows.end()); }
  void insert_columns(std::size_t place, std::size_t count);  // Of missing values.
  void clear() {
    values.clear();
    time_ns.clear();
  }

  void store(Fields& field) { field(1, tags)(2, values)(3, time_ns)(4, has_own_times)(5, is_normal); }
};

struct TagRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

// At most this many of the rows, evenly spread.
RowBatch some_rows(RowsView rows, std::size_t most);

}  // namespace mife
