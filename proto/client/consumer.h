#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "mife/v1/stream.pb.h"
#include "proto/client/patience.h"

namespace mife {

// Reads one stream's publications, and after a reconnect goes on from where it was. Every call can
// throw Refused, or ConnectionLost once patience runs out.
class Consumer {
 public:
  // With no `from_row`, only new rows come.
  Consumer(Remote remote, const std::string& stream, std::optional<std::uint64_t> from_row,
           Patience patience = {});

  // For `since_ns` and `only_alarms`, and to resume from a `position`. The token is the remote's.
  Consumer(Remote remote, v1::Subscribe request, Patience patience = {});

  // Vectors, an Alarm, a Gap or a Heartbeat, valid until the next call.
  const v1::Publication& next();

  // Asks for what follows the last publication. It holds no token, so it can be stored.
  const v1::Subscribe& position() const { return position_; }

 private:
  void take(const v1::Heartbeat& heartbeat);
  void connect();
  void receive();

  Remote remote_;
  Patience patience_;
  v1::Subscribe position_;
  std::unique_ptr<Connection> connection_;
  v1::Publication publication_;
};

}  // namespace mife
