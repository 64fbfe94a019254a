#include "proto/client/gateway.h"

#include <random>

#include "mife/v1/stream.pb.h"
#include "proto/framing.h"

namespace mife {

using namespace std::chrono_literals;

Gateway::Gateway(const Address& address, const std::string& stream, const std::string& source,
                 const std::vector<std::string>& tags)
    : connection_(address) {
  v1::IngestRequest request;
  v1::Hello& hello = *request.mutable_hello();
  hello.set_stream(stream);
  hello.set_source(source);
  hello.mutable_tags()->Add(tags.begin(), tags.end());
  std::random_device entropy;
  hello.set_run(std::uniform_int_distribution<std::uint64_t>(1)(entropy));
  connection_.send(frame_of(request));
  if (!take_reply(10s))
    throw ConnectionLost(address.text() + " did not answer Hello. Is it the ingest port?");
}

void Gateway::send_rows(std::span<const double> values, std::span<const std::int64_t> time_ns) {
  v1::IngestRequest request;
  request.mutable_rows()->mutable_values()->Add(values.data(), values.data() + values.size());
  request.mutable_rows()->mutable_time_ns()->Add(time_ns.data(), time_ns.data() + time_ns.size());
  send(request);
}

void Gateway::flush() {
  v1::IngestRequest request;
  request.mutable_flush();
  send(request);
}

void Gateway::wait_for_acknowledgements() {
  while (acknowledged_ < sent_) take_reply(1s);
}

void Gateway::send(v1::IngestRequest& request) {
  request.set_sequence(++sent_);
  try {
    connection_.send(frame_of(request));
  } catch (const ConnectionLost&) {
    while (take_reply(1s)) {
      // The daemon may have said why it hung up.
    }
    throw;
  }
  while (acknowledged_ < sent_ && take_reply(0ms)) {
    // Replies are taken as they come, so that an Error shows early.
  }
}

bool Gateway::take_reply(std::chrono::milliseconds patience) {
  const auto bytes = connection_.receive(patience);
  if (!bytes) return false;
  v1::IngestReply reply;
  parse_message(*bytes, reply);
  if (reply.has_error()) throw Refused(reply.error().message());
  if (reply.kind_case() == v1::IngestReply::KIND_NOT_SET && sent_ == 0) {
    throw Refused("that is not the daemon's ingest port");
  }
  if (reply.has_ack()) acknowledged_ = reply.ack().sequence();
  return true;
}

}  // namespace mife
