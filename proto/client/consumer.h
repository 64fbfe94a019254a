#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mife/v1/stream.pb.h"
#include "proto/client/connection.h"

namespace mife {

// Reads one stream's publications. Every call can throw Refused or ConnectionLost.
class Consumer {
 public:
  // With no `from_row`, only new rows come.
  Consumer(const Address& address, const std::string& stream, std::optional<std::uint64_t> from_row);

  // Vectors, a Gap or a Heartbeat, valid until the next call.
  const v1::Publication& next();

 private:
  Connection connection_;
  v1::Publication publication_;
};

}  // namespace mife
