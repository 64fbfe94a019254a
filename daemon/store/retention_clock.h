#pragma once

#include <chrono>
#include <optional>
#include <utility>
#include <vector>

namespace mife {

using WallTime = std::chrono::system_clock::time_point;

// Says from when on a log keeps its records. A step of the clock is no time that has passed, so what was
// written before one keeps the age that it had.
class RetentionClock {
 public:
  using Uptime = std::chrono::steady_clock::time_point;

  // At start-up, oldest first. Between such times a step cannot be told from downtime, so only one that would
  // cost all before it is taken for one.
  void recall(WallTime written) { recalled_.push_back(written); }

  WallTime oldest_kept(WallTime now, Uptime uptime, std::chrono::nanoseconds age) {
    if (!last_) recall(now);
    for (std::size_t i = 1; i < recalled_.size(); ++i) {
      const auto gap = recalled_[i] - recalled_[i - 1];
      if (gap > age) steps_.emplace_back(uptime - (now - recalled_[i]), gap);
    }
    recalled_.clear();
    const auto gain = last_ ? (now - last_->first) - (uptime - last_->second) : std::chrono::nanoseconds();
    if (gain > std::chrono::seconds(1)) steps_.emplace_back(uptime, gain);
    last_ = {now, uptime};
    std::erase_if(steps_, [&](const auto& step) { return uptime - step.first > age; });
    for (const auto& [when, size] : steps_) now -= size;
    return now - age;
  }

 private:
  std::vector<WallTime> recalled_;
  std::optional<std::pair<WallTime, Uptime>> last_;
  std::vector<std::pair<Uptime, std::chrono::nanoseconds>> steps_;
};

}  // namespace mife
