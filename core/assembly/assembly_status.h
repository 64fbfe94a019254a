#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/fields.h"

namespace mife {

// Why a reading is in no row of its time. One that is superseded has a later one of its tag in the same row.
enum class Lateness : std::uint8_t { late, clock_ahead, clock_behind, superseded };
inline constexpr std::array<std::string_view, 4> lateness_names{"late", "clock_ahead", "clock_behind",
                                                                "superseded"};

struct LateReading {
  std::string source;
  std::string tag;
  std::int64_t time_ns = 0;
  double value = 0;
  Lateness reason = Lateness::late;

  void store(Fields& field) { field(1, source)(2, tag)(3, time_ns)(4, value)(5, reason); }
};

// What became of the readings that a source sent up to a flush, since the one before.
struct FlushOutcome {
  std::uint64_t used = 0;
  std::uint64_t late = 0;
  bool is_settled = false;  // The stream, on a model that suits it. Only told, and not stored.

  void store(Fields& field) { field(1, used)(2, late); }
};

struct SourceStatus {
  std::string name;
  bool is_gone = false;
  bool has_finished = false;  // It has sent nothing since a flush, as at the end of a file.
  bool is_late = false;       // Its messages keep missing their rows, so its tags are missing.
  std::int64_t lead_ns = 0;   // Of its latest times over their arrival.
  std::int64_t unit_ns = 0;   // What its times seem to count, if they only make sense in a larger unit.
  std::int64_t poll_ns = 0;   // At which it repeats unchanged values, if it does.
  FlushOutcome flushed;

  // Each reading is in one of these, or else in a row.
  std::uint64_t readings = 0;
  std::uint64_t waiting = 0;
  std::uint64_t repeated = 0;  // It says what its row, or the tag's last value, says already.
  std::uint64_t carried = 0;   // A tag's first value, from before the open rows. It stands in those.
  std::uint64_t thinned = 0;   // Superseded under a period that was set, and so not kept.
  std::array<std::uint64_t, lateness_names.size()> late{};

  std::uint64_t in_rows() const {
    return readings - waiting - repeated - carried - thinned -
           std::accumulate(late.begin(), late.end(), std::uint64_t());
  }

  void store(Fields& field) {
    field(1, name)(2, is_gone)(3, readings)(4, late[0])(5, late[1])(6, late[2])(7, late[3])(8, repeated);
    field(9, carried)(10, thinned)(11, is_late)(12, lead_ns)(13, unit_ns)(14, poll_ns)(15, flushed);
    field(16, has_finished);
  }
};

struct AssemblyStatus {
  std::vector<SourceStatus> sources;
  std::optional<std::chrono::nanoseconds> period;
  std::optional<std::int64_t> newest_ns;
  std::size_t waiting_readings = 0;
  std::optional<std::string> awaited;  // The source furthest behind, if rows wait for it,
  std::size_t readings_ahead = 0;      // and the readings in those rows.
  std::uint64_t clock_steps = 0;
  std::optional<std::chrono::nanoseconds> better_period;  // Set if most rows only repeat the one before.
};

}  // namespace mife
