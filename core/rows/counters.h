// Tags that only ever rise: totalisers and row numbers. Their value says when, not how, the plant ran.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/rows/rows.h"

namespace mife {

// Replaces the columns that are known as counters by their rate: per second, or per row where the
// rows have no times of their own.
class CounterRates {
 public:
  // For columns that it has not seen yet.
  void find(std::span<const std::string> patterns, std::span<const std::string> columns);

  bool empty() const { return counters_.empty(); }
  void apply(RowBatch& rows);

  void store(Fields& field) { field(1, counters_)(2, columns_seen_)(3, rows_seen_); }

 private:
  struct Counter {
    std::size_t column = 0;
    double count = missing;
    double changed_s = 0;
    double step = 0;
    double rate = missing;

    double take(double value, double now_s);
    void store(Fields& field) { field(1, column)(2, count)(3, changed_s)(4, step)(5, rate); }
  };

  std::vector<Counter> counters_;
  std::size_t columns_seen_ = 0;
  std::uint64_t rows_seen_ = 0;
};

// Finds the other such tags from their values, so that they can be left out.
class Totalisers {
 public:
  // Looks at the first `tags` columns of a window.
  void observe(RowsView window, std::size_t tags);

  const std::vector<std::size_t>& tags() const { return found_; }
  void hide_in(RowBatch& rows) const;

  void store(Fields& field) { field(1, trends_)(2, found_); }

 private:
  struct Trend {
    double last = missing;
    std::uint64_t rises = 0;
    std::uint64_t falls = 0;

    // One fall in a thousand is a reset.
    bool only_rises() const { return rises >= 20 && 1000 * falls <= rises; }
    void store(Fields& field) { field(1, last)(2, rises)(3, falls); }
  };

  std::vector<Trend> trends_;
  std::vector<std::size_t> found_;
};

}  // namespace mife
