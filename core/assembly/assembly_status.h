#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Why a reading is in no row of its time.
enum class Lateness : std::uint8_t { late, clock_ahead, clock_behind };
inline constexpr std::array<std::string_view, 3> lateness_names{"late", "clock_ahead", "clock_behind"};

struct LateReading {
  std::string source;
  std::string tag;
  std::int64_t time_ns = 0;
  double value = 0;
  Lateness reason = Lateness::late;

  void store(Fields& field) { field(1, source)(2, tag)(3, time_ns)(4, value)(5, reason); }
};

struct SourceStatus {
  std::string name;
  bool is_gone = false;
  std::uint64_t readings = 0;
  std::array<std::uint64_t, lateness_names.size()> late{};

  void store(Fields& field) { field(1, name)(2, is_gone)(3, readings)(4, late[0])(5, late[1])(6, late[2]); }
};

struct AssemblyStatus {
  std::vector<SourceStatus> sources;
  std::size_t waiting_readings = 0;
  std::uint64_t clock_steps = 0;
  std::optional<std::chrono::nanoseconds> better_period;  // Set if most rows only repeat the one before.
};

}  // namespace mife
