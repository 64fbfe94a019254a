#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/monitor/stretch.h"

namespace mife {

// The stretches of normal running that the monitor is fitted on. Three quarters are a random sample, in which
// the past fades. The rest are those that it finds hardest to expect, so that what is rare stays known.
class History {
 public:
  struct Entry {
    Stretch stretch;
    double key = 0;       // The highest are the sample.
    double surprise = 0;  // Its highest score from a fit that had not seen it.
    bool is_spread =
        false;  // It is of a state that the plant was in for too short a time to reach every fold.

    void store(Fields& field) { field(1, stretch)(2, key)(3, surprise)(4, is_spread); }
  };

  static std::size_t capacity(std::size_t tags);

  // `make` is called only if the stretch is kept. `memory` is the rows in which a weight falls to 1/e.
  void offer(const std::function<Stretch()>& make, std::size_t rows, double surprise, std::size_t tags,
             double memory);
  // It is kept for a start, in the sample or, if it is an upset's start or end, among the rare.
  void adopt(Stretch stretch, bool is_rare, std::size_t tags);
  // Takes out the newest, if it reaches this row.
  std::optional<Stretch> take_back(std::uint64_t row);

  // In the order of time.
  const std::vector<Entry>& entries() const { return entries_; }
  std::vector<bool> sample(std::size_t tags) const;
  void set_surprise(std::size_t index, double surprise) { entries_[index].surprise = surprise; }
  void spread(std::size_t index) { entries_[index].is_spread = true; }
  std::uint64_t rows() const { return rows_; }  // All that were offered or adopted.

  void store(Fields& field) { field(1, entries_)(2, rows_)(3, age_); }

 private:
  std::size_t least_needed(std::size_t tags) const;

  std::vector<Entry> entries_;
  std::uint64_t rows_ = 0;
  double age_ = 0;  // In memories.
};

}  // namespace mife
