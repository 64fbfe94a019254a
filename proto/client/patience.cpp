#include "proto/client/patience.h"

#include <algorithm>
#include <thread>

namespace mife {

void Patience::keep_trying(std::chrono::nanoseconds limit, const std::function<void()>& attempt) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto pause = 10ms;; pause = std::min(pause * 3 / 2, 1000ms)) {
    try {
      attempt();
      return;
    } catch (const ConnectionLost&) {
      if (std::chrono::steady_clock::now() + pause > deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace mife
