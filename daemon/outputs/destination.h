#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/projection/vector_batch.h"
#include "daemon/stream/logs/output_status.h"

namespace mife {

// The least that a peer can take or refuse: an MQTT message, a line of line protocol, or a webhook's request.
struct OutputMessage {
  std::uint64_t row = 0;
  std::string body;
  std::string key;  // Its topic, or what else the protocol sends beside the body.

  bool operator==(const OutputMessage&) const = default;
};
using OutputMessages = std::vector<OutputMessage>;

// What became of the first of some messages.
struct Receipt {
  std::size_t done = 0;
  std::size_t dropped = 0;  // Of those, the ones that the peer can never take.
  std::string drop_reason;

  std::string problem;        // Why the next is not done. Empty: go on with it at once.
  bool is_rejection = false;  // The fault lies in that message, so later ones may pass.
  std::chrono::nanoseconds retry_after{};
};

// A protocol, and the connection to its peer. One thread uses it.
class Destination {
 public:
  virtual ~Destination() = default;

  // Adds the messages in the order of their rows. A row must give the same ones in any batch.
  virtual void encode(const std::string& stream, const VectorBatch& batch, TimeRun run_before,
                      OutputMessages& messages) const = 0;

  // Blocks until the peer has acknowledged some, the time is out, or a stop is requested. Connects if need
  // be.
  virtual Receipt send(std::span<const OutputMessage> messages, const std::stop_token& stop) = 0;

  virtual void hang_up() = 0;
};

}  // namespace mife
