// Defaults that depend on the machine.
#pragma once

#include <cstddef>
#include <filesystem>

namespace mife {

std::size_t available_cores();

// Half of the machine's memory, or of the limit on this process's control group.
std::size_t default_memory_budget();

// systemd's STATE_DIRECTORY, else "mife" in the XDG state directory.
std::filesystem::path default_state_dir();

}  // namespace mife
