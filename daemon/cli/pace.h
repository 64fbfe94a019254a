#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <thread>

namespace mife {

// Spaces out batches of rows to a steady rate.
class Pace {
 public:
  explicit Pace(double rows_per_s) : rows_per_s_(rows_per_s) {}

  // What goes out in a hundredth of a second.
  std::size_t rows_per_batch() const {
    return std::max<std::size_t>(1, static_cast<std::size_t>(rows_per_s_ / 100));
  }

  // Returns when the last of these rows is due. The very first row is due at once.
  void wait_for(std::size_t rows) {
    rows_ += static_cast<double>(rows);
    std::this_thread::sleep_until(start_ + std::chrono::duration<double>((rows_ - 1) / rows_per_s_));
  }

 private:
  double rows_per_s_;
  double rows_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace mife
