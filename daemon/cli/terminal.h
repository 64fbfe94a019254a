#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mife {

// To standard output. Throws if that fails, as on a full disk.
void print(std::string_view text);

// One line to standard error.
void tell(std::string_view message);

// A line on standard error that rewrites itself. It shows only on a terminal, and only for long work.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::string_view activity, std::uint64_t rows, std::optional<double> share);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace mife
