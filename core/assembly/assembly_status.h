#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/archive.h"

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

  void persist(Archive& archive) { archive(source, tag, time_ns, value, reason); }
};

struct SourceStatus {
  std::string name;
  bool is_gone = false;
  std::uint64_t readings = 0;
  std::array<std::uint64_t, lateness_names.size()> late{};

  void persist(Archive& archive) { archive(name, is_gone, readings, late[0], late[1], late[2]); }
};

struct AssemblyStatus {
  std::vector<SourceStatus> sources;
  std::size_t waiting_readings = 0;
  std::size_t missing_tags = 0;
  std::uint64_t clock_steps = 0;
  std::optional<std::chrono::nanoseconds> better_period;  // Set if most rows only repeat the one before.
};

}  // namespace mife
