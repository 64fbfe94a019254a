#include "proto/client/consumer.h"

#include "proto/framing.h"

namespace mife {
namespace {

v1::Subscribe request_for(const std::string& stream, std::optional<std::uint64_t> from_row) {
  v1::Subscribe request;
  request.set_stream(stream);
  if (from_row) request.set_from_row(*from_row);
  return request;
}

}  // namespace

Consumer::Consumer(Remote remote, const std::string& stream, std::optional<std::uint64_t> from_row,
                   Patience patience)
    : Consumer(std::move(remote), request_for(stream, from_row), std::move(patience)) {}

Consumer::Consumer(Remote remote, v1::Subscribe request, Patience patience)
    : remote_(std::move(remote)), patience_(std::move(patience)), position_(std::move(request)) {
  position_.clear_token();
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
  } else if (publication_.has_alarm()) {
    const v1::Alarm& alarm = publication_.alarm();
    position_.set_from_row((alarm.has_end() ? alarm.end().row() : alarm.raised_row()) + 1);
  } else if (publication_.has_heartbeat()) {
    take(publication_.heartbeat());
  }
  return publication_;
}

void Consumer::take(const v1::Heartbeat& heartbeat) {
  if (heartbeat.has_from_row()) {
    position_.set_from_row(heartbeat.from_row());
    if (!heartbeat.is_seeking()) position_.clear_since_ns();
  } else if (position_.has_since_ns() || position_.only_alarms()) {
    throw Refused("the daemon at " + connection_->peer() + " is too old to read by time or to send alarms");
  } else if (!position_.has_from_row()) {
    position_.set_from_row(heartbeat.next_row());
  }
  if (position_.from_row() <= heartbeat.next_row()) position_.set_epoch(heartbeat.epoch());
}

void Consumer::connect() {
  connection_ = std::make_unique<Connection>(remote_);
  v1::Subscribe request = position_;
  request.set_token(remote_.token);
  connection_->send(frame_of(request));
}

void Consumer::receive() {
  const auto bytes = connection_->receive(remote_.silence());
  if (!bytes)
    throw ConnectionLost("the daemon at " + connection_->peer() + " has stopped sending heartbeats");
  parse_message(*bytes, publication_);
  if (publication_.has_error()) throw Refused(publication_.error().message());
  // The ingest port's Error has the field number of a Heartbeat, and leaves it with an unknown field.
  const v1::Heartbeat& heartbeat = publication_.heartbeat();
  if (heartbeat.next_row() == 0 && heartbeat.epoch() == 0 && !heartbeat.has_from_row() &&
      heartbeat.ByteSizeLong() > 0) {
    throw Refused("that is not the daemon's publish port");
  }
}

}  // namespace mife
