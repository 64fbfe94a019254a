#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace mife {

// Tells whether input has stayed above a rate for a time.
//
// Each arrival pays for the time that its bytes would take at the threshold rate. A burst lasts for as
// long as the next arrival comes before that credit runs out.
class BurstMeter {
 public:
  using Time = std::chrono::steady_clock::time_point;

  BurstMeter(double threshold_bytes_per_s, std::chrono::nanoseconds sustain)
      : threshold_bytes_per_s_(threshold_bytes_per_s), sustain_(sustain) {}

  // Returns whether the burst that this arrival belongs to has lasted long enough.
  bool arrive(std::size_t bytes, Time now) {
    using std::chrono::nanoseconds;
    const bool continues = now < paid_until_;
    if (!continues) burst_start_ = now;
    const auto paid = std::chrono::duration_cast<nanoseconds>(
        std::chrono::duration<double>(static_cast<double>(bytes) / threshold_bytes_per_s_));
    // Saved credit is capped, or one old flood would vouch for a trickle long after it.
    paid_until_ = std::min(std::max(paid_until_, now) + paid, now + std::max(paid, sustain_));
    return continues && now - burst_start_ >= sustain_;
  }

  // Senders that are held back cannot show their rate, so that time uses no credit.
  void excuse(std::chrono::nanoseconds held) { paid_until_ += held; }

 private:
  double threshold_bytes_per_s_;
  std::chrono::nanoseconds sustain_;
  Time burst_start_;
  Time paid_until_;
};

}  // namespace mife
