#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "proto/refusal.h"

namespace mife {

// What one port has refused since the daemon started.
struct Refusals {
  struct Tally {
    std::uint64_t count = 0;
    std::chrono::steady_clock::time_point last;
    std::string last_text;
  };

  std::string_view port;
  std::array<Tally, refusal_names.size()> by_reason;

  void count(Refusal reason, std::string text) {
    Tally& tally = by_reason.at(static_cast<std::size_t>(reason));
    tally = {tally.count + 1, std::chrono::steady_clock::now(), std::move(text)};
  }
};

}  // namespace mife
