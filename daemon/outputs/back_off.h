#pragma once

#include <algorithm>
#include <chrono>

#include "daemon/base/clock.h"

namespace mife {

// When to try again: after a pause that doubles with each failure in a row, or that the peer asks for.
class BackOff {
 public:
  static constexpr std::chrono::milliseconds first_pause{100};
  static constexpr std::chrono::seconds longest_pause{10};
  static constexpr std::chrono::minutes longest_asked_pause{15};

  // Returns the pause.
  Clock::duration fail(Clock::time_point now, Clock::duration asked = {}) {
    pause_ = std::clamp<Clock::duration>(2 * pause_, first_pause, longest_pause);
    due_ = now + std::clamp<Clock::duration>(asked, pause_, longest_asked_pause);
    return due_ - now;
  }

  void reset() { *this = {}; }
  bool is_over(Clock::time_point now) const { return now >= due_; }

 private:
  Clock::duration pause_{};
  Clock::time_point due_;
};

}  // namespace mife
