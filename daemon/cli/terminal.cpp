#include "daemon/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <tuple>
#include <utility>

namespace mife {
namespace {

using namespace std::chrono_literals;

bool& progress_is_shown() {
  static bool shown = false;
  return shown;
}

void erase_progress() {
  if (std::exchange(progress_is_shown(), false)) std::ignore = std::fputs("\r\033[K", stderr);
}

}  // namespace

void print(std::string_view text) {
  static const bool to_terminal = isatty(STDOUT_FILENO) != 0;
  if (to_terminal) erase_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the results");
  }
}

void tell(std::string_view message) {
  erase_progress();
  std::ignore = std::fputs(fmt::format("mife: {}\n", message).c_str(), stderr);
}

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), due_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
  erase_progress();
}

void Progress::show(std::string_view activity, std::uint64_t rows, std::optional<double> share) {
  if (!on_terminal_ || std::chrono::steady_clock::now() < due_) return;
  due_ = std::chrono::steady_clock::now() + 100ms;
  std::string bar;
  if (share) {
    constexpr int width = 30;
    const double done = std::clamp(*share, 0.0, 1.0);
    bar = fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<std::size_t>(done * width), '#'), width,
                      100 * done);
  }
  fmt::print(stderr, "\r\033[K{} {}{} rows", activity, bar, rows);
  progress_is_shown() = true;
}

}  // namespace mife
