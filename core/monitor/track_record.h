#pragma once

#include <cstdint>

#include "core/support/fields.h"

namespace mife {

// How well a fit has done on the rows since. One that still suits the plant need not be made again.
class TrackRecord {
 public:
  void take(std::size_t rows, double sum_of_scores) {
    rows_ += rows;
    sum_ += sum_of_scores;
    if (terms_ == 1 && rows_ <= first_rows) first_mean_ = sum_ / static_cast<double>(rows_);
  }
  void count_alarm() { ++alarms_; }
  void spoil() { is_spoiled_ = true; }

  // Whether the fit may stand for another term, which then begins.
  bool renew() {
    constexpr double most_rise = 0.03;
    constexpr std::uint64_t most_terms = 8;
    // The limits let about one alarm through by chance.
    if (is_spoiled_ || alarms_ > 1 || terms_ == most_terms ||
        sum_ >= (first_mean_ + most_rise) * static_cast<double>(rows_))
      return false;
    rows_ = 0;
    sum_ = 0;
    ++terms_;
    return true;
  }

  void store(Fields& field) {
    field(1, rows_)(2, sum_)(3, terms_)(4, is_spoiled_)(5, first_mean_)(6, alarms_);
  }

 private:
  static constexpr std::uint64_t first_rows = 2048;

  std::uint64_t rows_ = 0;  // Of this term.
  double sum_ = 0;
  std::uint64_t terms_ = 1;
  std::uint64_t alarms_ = 0;  // In all terms.
  bool is_spoiled_ = false;
  double first_mean_ = 0;  // Of the scores, while the fit was fresh.
};

}  // namespace mife
