#include "daemon/base/throttled_log.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <mutex>

namespace mife {

void warn_throttled(std::string_view message) {
  constexpr std::uint64_t lines_per_minute = 20;
  static std::mutex mutex;
  static std::chrono::steady_clock::time_point minute_end;
  static std::uint64_t warnings = 0;

  const std::scoped_lock lock(mutex);
  if (const auto now = std::chrono::steady_clock::now(); now >= minute_end) {
    if (warnings > lines_per_minute)
      spdlog::warn("{} more warnings were left out", warnings - lines_per_minute);
    minute_end = now + std::chrono::minutes(1);
    warnings = 0;
  }
  if (++warnings <= lines_per_minute) spdlog::warn("{}", message);
}

void attempt(std::string_view name, const std::function<void()>& job) {
  try {
    job();
  } catch (const std::exception& error) {
    warn_throttled(fmt::format("{} failed: {}", name, error.what()));
  }
}

}  // namespace mife
