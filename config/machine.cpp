#include "config/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

namespace mife {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables.
  return value != nullptr ? value : "";
}

std::filesystem::path own_control_group() {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) return line.substr(4);
  }
  return {};
}

}  // namespace

std::size_t available_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::size_t default_memory_budget() {
  auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (auto group = own_control_group();; group = group.parent_path()) {
    std::ifstream file("/sys/fs/cgroup" / group / "memory.max");
    if (std::size_t limit = 0; file >> limit) memory = std::min(memory, limit);
    if (group.empty()) return memory / 2;
  }
}

std::filesystem::path default_state_dir() {
  if (const std::string list = environment("STATE_DIRECTORY"); !list.empty())
    return list.substr(0, list.find(':'));
  const std::filesystem::path xdg = environment("XDG_STATE_HOME");
  return (xdg.is_absolute() ? xdg : std::filesystem::path(environment("HOME")) / ".local/state") / "mife";
}

}  // namespace mife
