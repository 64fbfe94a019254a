#include "proto/client/consumer.h"

#include "proto/framing.h"

namespace mife {

Consumer::Consumer(const Address& address, const std::string& stream, std::optional<std::uint64_t> from_row)
    : connection_(address) {
  v1::Subscribe subscribe;
  subscribe.set_stream(stream);
  if (from_row) subscribe.set_from_row(*from_row);
  connection_.send(frame_of(subscribe));
}

const v1::Publication& Consumer::next() {
  constexpr std::chrono::seconds several_heartbeats(30);
  const auto bytes = connection_.receive(several_heartbeats);
  if (!bytes) throw ConnectionLost("the daemon has sent no heartbeat for 30 s");
  parse_message(*bytes, publication_);
  if (publication_.has_error()) throw Refused(publication_.error().message());
  // The ingest port's Error has the field number of a Heartbeat, and leaves it with an unknown field.
  const v1::Heartbeat& heartbeat = publication_.heartbeat();
  if (heartbeat.next_row() == 0 && heartbeat.epoch() == 0 && heartbeat.ByteSizeLong() > 0) {
    throw Refused("that is not the daemon's publish port");
  }
  return publication_;
}

}  // namespace mife
