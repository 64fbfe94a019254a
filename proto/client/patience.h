#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "proto/client/connection.h"

namespace mife {

// How a client behaves when the daemon is away.
struct Patience {
  std::chrono::nanoseconds at_first = std::chrono::seconds(3);  // Short: the address may simply be wrong.
  std::chrono::nanoseconds later = std::chrono::hours(24 * 365);
  std::function<void(const std::string&)> report = [](const std::string& /*news*/) {};

  // Calls `attempt` until it no longer throws ConnectionLost, with pauses that grow to a second.
  static void keep_trying(std::chrono::nanoseconds limit, const std::function<void()>& attempt);
};

}  // namespace mife
