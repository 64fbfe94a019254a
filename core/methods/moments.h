#pragma once

#include <cstddef>
#include <vector>

#include "core/rows/rows.h"
#include "core/scores/tag_scale.h"

namespace mife {

// Each tag's decayed mean and variance, over the rows in which it has a value.
class Moments {
 public:
  void add(RowsView window, double decay);

  void grow(std::size_t tags) {
    for (auto* values : {&weight_, &mean_, &variance_}) values->resize(tags);
  }

  std::size_t tags() const { return mean_.size(); }
  double mean(std::size_t tag) const { return mean_[tag]; }
  double deviation(std::size_t tag) const;
  bool has_values(std::size_t tag) const { return weight_[tag] > 0; }
  TagScale scale(std::size_t tag) const;
  std::vector<TagScale> scales() const;

  void store(Fields& field) { field(1, weight_)(2, mean_)(3, variance_); }

 private:
  std::vector<double> weight_;
  std::vector<double> mean_;
  std::vector<double> variance_;
};

}  // namespace mife
