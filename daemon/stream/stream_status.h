#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/stream/input/sequencer.h"
#include "daemon/stream/logs/output_status.h"
#include "daemon/stream/worker/work_status.h"

namespace mife {

struct Unused {
  std::uint64_t count = 0;
  std::optional<std::chrono::steady_clock::time_point> last;
};
using UnusedCounts = std::map<std::string, std::map<std::string, Unused>>;  // By source and reason.

struct SubscriptionNotes {
  bool is_our_fault = false;  // That it is not connected.
  std::string gap;            // Why the broker may have lost messages.
  std::chrono::steady_clock::time_point gap_noticed;
};

// What a stream remembers only to tell it.
struct StreamNotes {
  std::vector<std::string> damage;
  std::optional<std::chrono::steady_clock::time_point> last_input;  // Since the daemon started.
  UnusedCounts unused;
  std::map<std::string, std::string> subscriptions;  // Each with what is wrong with it.
  std::map<std::string, SubscriptionNotes> subscription_notes;
};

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
  OutputStatuses outputs;
  std::uint64_t checkpoints = 0;
  WorkStatus work;
  RecentFit fit;
  StreamNotes notes;
  std::string disk_problem;
  std::string failure;  // Empty while the stream works.
  bool is_stuck = false;

  double drift() const { return work.model.settled || work.model.frozen ? work.model.drift : fit.movement; }
  std::uint64_t rows_in() const { return takes_readings ? work.rows_in : ingest.rows; }
};

}  // namespace mife
