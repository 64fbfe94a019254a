#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/assembly/assembly_status.h"
#include "core/projection/model_status.h"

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
  AssemblyStatus assembly;
  std::uint64_t rows_in = 0;
  std::size_t open_rows = 0;
  std::vector<std::string> totalisers;
};

using UnusedCounts = std::map<std::string, std::map<std::string, std::uint64_t>>;  // By source and reason.

struct StreamStatus {
  std::string name;
  std::size_t tags = 0;
  std::size_t window = 0;
  bool takes_readings = false;
  IngestCounters ingest;
  std::size_t senders_held = 0;
  std::size_t levels = 1;
  std::size_t buffered_bytes = 0;
  std::uint64_t rows_published = 0;
  std::size_t consumers = 0;
  std::uint64_t gaps = 0;
  std::uint64_t checkpoints = 0;
  WorkStatus work;
  UnusedCounts unused;                       // Before assembly, since the daemon started.
  std::map<std::string, std::string> links;  // Each MQTT source, with what is wrong with it.
  std::vector<std::string> damage;
  std::string disk_problem;
  std::string failure;  // Empty while the stream works.

  std::uint64_t rows_in() const { return takes_readings ? work.rows_in : ingest.rows; }
};

}  // namespace mife
