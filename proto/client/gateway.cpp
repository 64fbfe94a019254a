#include "proto/client/gateway.h"

#include <algorithm>
#include <random>

#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {

using namespace std::chrono_literals;

Gateway::Gateway(Remote remote, const std::string& stream, const std::string& source,
                 const std::vector<std::string>& tags, Patience patience, std::chrono::nanoseconds period)
    : remote_(std::move(remote)), patience_(std::move(patience)) {
  v1::IngestRequest request;
  v1::Hello& hello = *request.mutable_hello();
  hello.set_stream(stream);
  hello.set_source(source);
  hello.set_period_ns(period.count());
  hello.set_token(remote_.token);
  hello.mutable_tags()->Add(tags.begin(), tags.end());
  std::random_device entropy;
  hello.set_run(std::uniform_int_distribution<std::uint64_t>(1)(entropy));
  hello_ = frame_of(request);
  Patience::keep_trying(patience_.at_first, [this] { connect(); });
}

void Gateway::send_rows(std::span<const double> values, std::span<const std::int64_t> time_ns) {
  v1::IngestRequest request;
  request.mutable_rows()->mutable_values()->Add(values.data(), values.data() + values.size());
  request.mutable_rows()->mutable_time_ns()->Add(time_ns.data(), time_ns.data() + time_ns.size());
  send(request);
}

void Gateway::send_readings(std::span<const std::uint32_t> tags, std::span<const std::int64_t> time_ns,
                            std::span<const double> values) {
  v1::IngestRequest request;
  request.mutable_readings()->mutable_tag()->Add(tags.data(), tags.data() + tags.size());
  request.mutable_readings()->mutable_time_ns()->Add(time_ns.data(), time_ns.data() + time_ns.size());
  request.mutable_readings()->mutable_value()->Add(values.data(), values.data() + values.size());
  send(request);
}

void Gateway::flush() {
  v1::IngestRequest request;
  request.mutable_flush();
  send(request);
}

Gateway::Outcome Gateway::finish(bool settles) {
  v1::IngestRequest request;
  request.mutable_flush()->set_asks_outcome(true);
  request.mutable_flush()->set_settles(settles);
  send(request);
  wait_for_acknowledgements();
  return outcome_;
}

void Gateway::send(v1::IngestRequest& request) {
  constexpr std::size_t max_unacknowledged_bytes = std::size_t{32} << 20U;
  request.set_is_normal(is_normal_ && !request.has_flush());
  request.set_sequence(acknowledged_ + unacknowledged_.size() + 1);
  if (unacknowledged_.empty()) last_news_ = std::chrono::steady_clock::now();
  unacknowledged_bytes_ += unacknowledged_.emplace_back(frame_of(request)).size();
  exchange(max_unacknowledged_bytes);
}

void Gateway::exchange(std::size_t max_unacknowledged_bytes) {
  for (;;) {
    try {
      for (; written_ < acknowledged_ + unacknowledged_.size(); ++written_)
        connection_->send(unacknowledged_[written_ - acknowledged_]);
      while (!unacknowledged_.empty()) {
        const bool must_wait = unacknowledged_bytes_ > max_unacknowledged_bytes;
        if (take_reply(must_wait ? 1s : 0s)) continue;
        if (remote_.addresses.size() > 1 && std::chrono::steady_clock::now() - last_news_ > remote_.silence())
          throw ConnectionLost("the daemon at " + connection_->peer() + " acknowledges nothing");
        if (!must_wait) break;
      }
      return;
    } catch (const ConnectionLost& lost) {
      try {
        while (take_reply(100ms)) {
          // The daemon may have said why it hung up.
        }
      } catch (const ConnectionLost&) {
        connection_.reset();
      }
      patience_.report(std::string(lost.what()) + ". Trying again");
      Patience::keep_trying(patience_.later, [this] { connect(); });
      patience_.report("connected again");
    }
  }
}

void Gateway::connect() {
  connection_ = std::make_unique<Connection>(remote_);
  connection_->send(hello_);
  if (!take_reply(remote_.silence()))
    throw ConnectionLost(connection_->peer() + " did not answer Hello. Is it the ingest port?");
  written_ = acknowledged_;
}

bool Gateway::take_reply(std::chrono::milliseconds patience) {
  const auto bytes = connection_->receive(patience);
  if (!bytes) return false;
  last_news_ = std::chrono::steady_clock::now();
  v1::IngestReply reply;
  parse_message(*bytes, reply);
  if (reply.has_error()) throw Refused(reply.error().message());
  if (reply.kind_case() == v1::IngestReply::KIND_NOT_SET && written_ == 0)
    throw Refused("that is not the daemon's ingest port");
  if (reply.has_welcome() && reply.welcome().last_sequence() < acknowledged_) {
    patience_.report(
        "the daemon no longer knows the rows that it had acknowledged. Its state was removed, or its journal "
        "is off");
  }
  outcome_ = {reply.ack().used_readings(), reply.ack().late_readings(), reply.ack().is_settled()};
  acknowledge(reply.has_welcome() ? reply.welcome().last_sequence() : reply.ack().sequence());
  return true;
}

void Gateway::acknowledge(std::uint64_t sequence) {
  for (; acknowledged_ < sequence && !unacknowledged_.empty(); ++acknowledged_) {
    unacknowledged_bytes_ -= unacknowledged_.front().size();
    unacknowledged_.pop_front();
  }
  written_ = std::max(written_, acknowledged_);
}

}  // namespace mife
