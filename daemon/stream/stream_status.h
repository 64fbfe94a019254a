#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/assembly/assembly_settings.h"
#include "core/assembly/assembly_status.h"
#include "core/buffer/buffer_settings.h"
#include "core/methods/model_settings.h"
#include "core/projection/model_status.h"
#include "core/projection/recent_fit.h"

namespace mife {

struct IngestCounters {
  std::uint64_t rows = 0;  // That came as Rows.
  std::uint64_t resends = 0;
  std::uint64_t levels_chained = 0;
  std::uint64_t held_slow = 0;
  std::uint64_t held_at_cap = 0;
  std::size_t peak_levels = 1;
};

// What the worker knew at the end of its last step.
struct WorkStatus {
  ModelStatus model;
  std::uint64_t epoch = 0;  // As consumers see it.
  AssemblyStatus assembly;
  std::uint64_t rows_in = 0;
  std::size_t open_rows = 0;
  std::vector<std::string> totalisers;
};

struct Unused {
  std::uint64_t count = 0;
  std::optional<std::chrono::steady_clock::time_point> last;
};
using UnusedCounts = std::map<std::string, std::map<std::string, Unused>>;  // By source and reason.

struct StreamStatus {
  std::string name;
  std::size_t tags = 0;
  ModelSettings settings;
  AssemblySettings assembly;
  BufferSettings buffer;
  bool takes_readings = false;
  IngestCounters ingest;
  std::size_t senders_held = 0;
  std::size_t levels = 1;
  std::size_t buffered_bytes = 0;
  std::uint64_t rows_published = 0;
  std::size_t consumers = 0;
  std::uint64_t rows_behind = 0;  // Of the slowest consumer.
  std::uint64_t gaps = 0;
  std::uint64_t checkpoints = 0;
  WorkStatus work;
  RecentFit fit;
  std::optional<std::chrono::steady_clock::time_point> last_input;  // Since the daemon started.
  UnusedCounts unused;
  std::map<std::string, std::string> links;  // Each MQTT source, with what is wrong with it.
  std::vector<std::string> damage;
  std::string disk_problem;
  std::string failure;  // Empty while the stream works.
  bool is_stuck = false;

  std::uint64_t rows_in() const { return takes_readings ? work.rows_in : ingest.rows; }
};

}  // namespace mife
