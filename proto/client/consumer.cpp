#include "proto/client/consumer.h"

#include "proto/framing.h"

namespace mife {

Consumer::Consumer(Remote remote, const std::string& stream, std::optional<std::uint64_t> from_row,
                   Patience patience)
    : remote_(std::move(remote)), patience_(std::move(patience)) {
  position_.set_stream(stream);
  position_.set_token(remote_.token);
  if (from_row) position_.set_from_row(*from_row);
  Patience::keep_trying(patience_.at_first, [this] { connect(); });
}

const v1::Publication& Consumer::next() {
  try {
    receive();
  } catch (const ConnectionLost& lost) {
    patience_.report(std::string(lost.what()) + ". Trying again");
    Patience::keep_trying(patience_.later, [this] {
      connect();
      receive();
    });
    patience_.report("connected again");
  }
  if (publication_.has_vectors()) {
    position_.set_from_row(publication_.vectors().first_row() + publication_.vectors().time_ns_size());
    position_.set_epoch(publication_.vectors().epoch());
  } else if (publication_.has_gap()) {
    position_.set_from_row(publication_.gap().first_row() + publication_.gap().rows());
  } else if (publication_.has_heartbeat()) {
    if (!position_.has_from_row()) position_.set_from_row(publication_.heartbeat().next_row());
    if (position_.from_row() <= publication_.heartbeat().next_row())
      position_.set_epoch(publication_.heartbeat().epoch());
  }
  return publication_;
}

void Consumer::connect() {
  connection_ = std::make_unique<Connection>(remote_);
  connection_->send(frame_of(position_));
}

void Consumer::receive() {
  const auto bytes = connection_->receive(remote_.silence());
  if (!bytes)
    throw ConnectionLost("the daemon at " + connection_->peer() + " has stopped sending heartbeats");
  parse_message(*bytes, publication_);
  if (publication_.has_error()) throw Refused(publication_.error().message());
  // The ingest port's Error has the field number of a Heartbeat, and leaves it with an unknown field.
  const v1::Heartbeat& heartbeat = publication_.heartbeat();
  if (heartbeat.next_row() == 0 && heartbeat.epoch() == 0 && heartbeat.ByteSizeLong() > 0) {
    throw Refused("that is not the daemon's publish port");
  }
}

}  // namespace mife
