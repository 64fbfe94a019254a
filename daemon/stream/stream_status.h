#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/projection/model_status.h"

namespace mife {

struct IngestCounters {
  std::uint64_t rows = 0;
  std::uint64_t resends = 0;
  std::uint64_t levels_chained = 0;
  std::uint64_t held_slow = 0;
  std::uint64_t held_at_cap = 0;
  std::size_t peak_levels = 1;
};

struct StreamStatus {
  std::string name;
  std::size_t tags = 0;
  IngestCounters ingest;
  std::size_t senders_held = 0;
  std::size_t levels = 1;
  std::size_t buffered_bytes = 0;
  std::size_t open_rows = 0;
  std::uint64_t rows_published = 0;
  std::uint64_t gaps = 0;
  std::uint64_t checkpoints = 0;
  ModelStatus model;
  std::vector<std::string> damage;
  std::string disk_problem;
  std::string failure;  // Empty while the stream works.
};

}  // namespace mife
