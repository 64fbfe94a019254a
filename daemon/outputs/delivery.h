#pragma once

#include "daemon/outputs/destination.h"
#include "daemon/stream/logs/chunk.h"

namespace mife {

// One try to bring some chunks to a peer.
struct Delivery {
  std::string stream;
  std::vector<Chunk> chunks;  // From the position on.
  OutputPosition position;
  std::size_t done_in_row = 0;  // Messages of the position's row that need not be sent again.
  bool gives_up = false;        // On the first message, if that is rejected.
  Clock::time_point turn_ends = Clock::time_point::max();  // From then on, it ends with the next receipt.
};

struct DeliveryReport {
  OutputPosition position;  // Past the rows of which every message is done.
  std::size_t done_in_row = 0;
  std::uint64_t sent = 0;
  bool has_alarms = false;
  std::string drop_reason;  // Of the last message that was given up.

  // As in Receipt.
  std::string problem;
  bool is_rejection = false;
  std::chrono::nanoseconds retry_after{};
};

// Encodes and sends until all is acknowledged, the turn ends, or there is a problem. It blocks, and throws
// nothing.
DeliveryReport deliver(const Delivery& delivery, Destination& destination, const std::stop_token& stop);

}  // namespace mife
