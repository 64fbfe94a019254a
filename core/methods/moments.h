#pragma once

#include <cstddef>
#include <vector>

#include "core/scores/tag_scale.h"
#include "core/rows/rows.h"

namespace mife {

// Each tag's decayed mean and variance, over the rows in which it has a value.
class Moments {
 public:
  explicit Moments(std::size_t tags) : weight_(tags), mean_(tags), variance_(tags) {}

  void add(RowsView window, double decay);

  void grow(std::size_t tags) {
    for (auto* values : {&weight_, &mean_, &variance_}) values->resize(tags);
  }

  std::size_t tags() const { return mean_.size(); }
  double mean(std::size_t tag) const { return mean_[tag]; }
  double deviation(std::size_t tag) const;
  bool has_values(std::size_t tag) const { return weight_[tag] > 0; }
  TagScale scale(std::size_t tag) const;

  void persist(Archive& archive) { archive(weight_, mean_, variance_); }

 private:
  std::vector<double> weight_;
  std::vector<double> mean_;
  std::vector<double> variance_;
};

}  // namespace mife
