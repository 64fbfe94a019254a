#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Says when the history sample has changed enough to be worth a fit, so that the work follows what is new.
class FitSchedule {
 public:
  // `share` is the window's part of the history. `excess` is the share of the sample's variance that its new
  // rows leave unexplained beyond the usual, which is about what new axes could gain.
  void take(double share, double excess) {
    new_share_ += share;
    excess_ = std::max(0.0, excess_ + excess);
  }

  // The axes have fallen behind the sample, and so much at most could be gained.
  std::optional<double> lag() const { return excess_ >= patience_ ? std::optional(excess_) : std::nullopt; }

  bool is_due(double share, std::span<const std::size_t> values_per_tag) const {
    constexpr double most_new_share = 0.25;
    constexpr std::size_t least_values = 8;  // Or a plant's many rare tags would each ask for fits.
    constexpr double young_share = 0.0625;   // A window of such weight can change much.
    if (share >= young_share || new_share_ >= most_new_share || values_per_tag.size() != values_.size())
      return true;
    for (std::size_t tag = 0; tag < values_.size(); ++tag) {
      if (values_per_tag[tag] >= least_values && has_doubled(tag, values_per_tag[tag])) return true;
    }
    return false;
  }

  bool has_doubled(std::size_t tag, std::size_t values) const {
    return tag >= values_.size() || values >= 2 * values_[tag];
  }

  void restart(std::span<const std::size_t> values_per_tag) {
    values_.resize(values_per_tag.size());
    for (std::size_t tag = 0; tag < values_.size(); ++tag) {
      if (has_doubled(tag, values_per_tag[tag])) values_[tag] = values_per_tag[tag];
    }
    new_share_ = 0;
  }

  // Of the new axes over the last. The next fit is to come when it would gain about `worth_a_fit`.
  void take_gain(double gain) {
    patience_ = std::max(worth_a_fit, excess_ * worth_a_fit / std::max(gain, worth_a_fit / 2));
    excess_ = 0;
  }

  void store(Fields& field) { field(1, new_share_)(2, excess_)(3, patience_)(4, values_); }

 private:
  static constexpr double worth_a_fit = 0.002;

  double new_share_ = 0;  // Both since the last fit.
  double excess_ = 0;
  double patience_ = worth_a_fit;
  std::vector<std::size_t> values_;  // That each tag had in the sample, when they had last doubled.
};

}  // namespace mife
