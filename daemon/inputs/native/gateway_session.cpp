#include "daemon/inputs/native/gateway_session.h"

#include "daemon/inputs/native/rows_decoder.h"
#include "daemon/stream/writer.h"
#include "mife/v1/stream.pb.h"
#include "proto/names.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

constexpr auto last_sync_patience = 3s;

// Reading and replying run side by side, so that a gateway that ignores its Acks is not held up by them.
class GatewaySession : public StreamSession {
 public:
  using StreamSession::StreamSession;

  awaitable<void> run() override {
    try {
      co_await read_requests();
      if (is_passed_on_) co_return;
    } catch (const ProtocolError& error) {
      error_ = error;
    }
    pass_.reset();
    const bool was_welcomed = std::exchange(writer_, nullptr) != nullptr;
    finished_reading_ = true;
    close_after(greeting_patience);
    reply_due_.notify();
    if (!was_welcomed) co_await send_replies(std::string());
  }

  void wind_down() override {
    if (writer_) writer_->stay_present();
    stop_reading();
    if (writer_ || !registry().is_in_cluster() || stream_.empty()) return;
    leave_owner();
    close();
  }

  void reconsider() override {
    if (has_moved()) return wind_down();
    if (stream_.empty() || access().allows(credential_, Right::ingest, stream_)) return;
    if (!writer_) return wind_down();
    error_.emplace(Refusal::forbidden, "the token has lost its right to this stream");
    stop_reading();
  }

 private:
  std::string refusal(const std::string& reason) const override {
    v1::IngestReply reply;
    reply.mutable_error()->set_message(reason);
    return frame_of(reply);
  }

  awaitable<void> read_requests() {
    if (!co_await take_hello()) co_return;
    reader().set_max_bytes(max_frame_bytes);
    reader().shrink();
    close_after(first_request_patience);

    for (auto bytes = co_await read_message(); bytes; bytes = co_await read_message()) {
      cancel_deadline();
      while (writer_->is_too_far_ahead(writer_->connection().source) && !has_stopped_reading())
        co_await admitted_.wait(5ms);
      submit(*bytes);
      while (submitting_) co_await admitted_.wait();
      pass_.reset();
      if (error_code gone; socket().available(gone) == 0) reader().shrink();
      writer_->check_stream();
      if (was_released_ || error_) break;
    }
  }

  awaitable<void> make_room_for(std::size_t frame_bytes) override {
    if (pass_ || frame_bytes <= FrameReader::read_ahead_bytes) co_return;
    pass_ = std::make_unique<FrameGate::Pass>(writer_ ? writer_->frame_gate() : port().large_requests,
                                              frame_bytes, Task([this] { admitted_.notify(); }));
    while (!pass_->is_open() && !has_stopped_reading()) co_await admitted_.wait(1s);
  }

  // Returns whether the gateway is served here.
  awaitable<bool> take_hello() {
    reader().set_max_bytes(max_hello_bytes);
    limit_reading_to(greeting_patience);
    const auto bytes = co_await read_message();
    pass_.reset();
    if (!bytes) co_return false;
    cancel_deadline();
    v1::IngestRequest request;
    parse_message(*bytes, request);
    if (!request.has_hello()) throw ProtocolError("the first request must be Hello");
    v1::Hello& hello = *request.mutable_hello();
    credential_ = credential_of(hello.token());
    access().require(credential_, Right::ingest, hello.stream());
    stream_ = hello.stream();
    const bool is_relayed = registry().is_in_cluster() && !hello.relayed_for().empty();
    hello.set_relayed_for(is_relayed ? hello.relayed_for().substr(0, max_name_bytes) : peer().host);
    std::vector<std::string> tags = tags_of(hello);
    const Where where = co_await find_owner(stream_, is_relayed, owner_patience, &tags);
    is_passed_on_ = where == Where::there;
    if (is_passed_on_) co_await pipe(frame_of(request).append(reader().unread()));
    if (where != Where::here) co_return false;
    start(send_replies(greet(hello, std::move(tags))));
    co_return true;
  }

  // Returns the Welcome.
  std::string greet(const v1::Hello& hello, std::vector<std::string> tags) {
    if (hello.period_ns() != 0 && (hello.period_ns() < 1'000'000 || hello.period_ns() > wrong_clock_ns))
      throw ProtocolError("Hello.period_ns must be from a millisecond to 20 years");
    const auto replaced = [this] {
      // In a cluster, a greeting that its gateway gave up on can come last. With no Error, the gateway
      // returns.
      if (!registry().is_in_cluster())
        error_.emplace(Refusal::replaced, "a newer connection of the same run has replaced this one");
      stop_reading();
    };
    writer_ = std::make_unique<Writer>(
        registry(), stream_,
        Writer::Connection{hello.source().empty() ? hello.relayed_for() : hello.source(),
                           {hello.source(), hello.run()},
                           std::move(tags),
                           std::chrono::nanoseconds(hello.period_ns()),
                           replaced});
    v1::IngestReply reply;
    reply.mutable_welcome()->set_last_sequence(writer_->last_sequence());
    reply.mutable_welcome()->set_max_frame_bytes(max_frame_bytes);
    return frame_of(reply);
  }

  Event event_of(const v1::IngestRequest& message) {
    if (message.sequence() != 0 && writer_->connection().run.number == 0)
      throw ProtocolError("a sequence number needs Hello.run to be set");
    if (message.has_rows() && (message.rows().time_ns().empty() || !writer_->assembles_rows())) {
      RowBatch rows = decode_rows(message.rows(), writer_->columns_for(Writer::Input::rows), now_ns());
      rows.is_normal = message.is_normal();
      return rows;
    }
    if (message.has_rows() || message.has_readings()) {
      const auto columns = writer_->columns_for(Writer::Input::readings);
      Readings readings = message.has_rows() ? readings_in(decode_rows(message.rows(), columns, 0), columns)
                                             : decode_readings(message.readings(), columns);
      if (message.has_readings()) writer_->count_not_chosen(message.readings().tag_size() - readings.size());
      readings.source = writer_->connection().source;
      readings.period = writer_->connection().period;
      readings.arrival_ns = now_ns();
      readings.is_normal = message.is_normal();
      return readings;
    }
    if (message.has_flush())
      return Flush{writer_->connection().source, message.flush().settles(),
                   access().allows(credential_, Right::administer, stream_)};
    if (message.has_hello()) throw ProtocolError("a connection takes only one Hello");
    throw ProtocolError("malformed request: it is empty, or of a kind that this version does not know");
  }

  void submit(std::string_view bytes) {
    writer_->check_stream();
    v1::IngestRequest message;
    parse_message(bytes, message);
    Event event = event_of(message);
    const auto admitted = [this](bool has_place) {
      was_released_ = !has_place;
      unsynced_ -= has_place ? 0 : 1;
      submitting_ = false;
      admitted_.notify();
    };
    const auto acknowledge = [this, alive = weak_from_this(),
                              sequence = message.sequence()](std::optional<FlushOutcome> outcome) {
      if (alive.expired()) return;
      --unsynced_;
      ack_due_ = std::max(ack_due_, sequence);
      if (outcome) outcome_ = outcome;
      reply_due_.notify();
    };
    const auto durable = [this, alive = weak_from_this(), acknowledge,
                          asks = message.flush().asks_outcome()] {
      asks && !alive.expired() && writer_ ? writer_->ask_outcome(acknowledge) : acknowledge({});
    };
    submitting_ = true;
    ++unsynced_;
    writer_->write(std::move(event), message.sequence(), {admitted, durable});
  }

  awaitable<void> send_replies(std::string welcome) {
    if (!welcome.empty()) co_await write(std::move(welcome));
    while (ack_due_ != 0 || !finished_reading_ || unsynced_ > 0) {
      if (ack_due_ == 0) {
        // What the disk does not take in time is left to the source's next connection.
        const bool was_finished = finished_reading_;
        const bool has_news = co_await reply_due_.wait(was_finished ? last_sync_patience : 1h);
        if (was_finished && !has_news) break;
        continue;
      }
      v1::IngestReply reply;
      if (const auto outcome = std::exchange(outcome_, std::nullopt)) {
        reply.mutable_ack()->set_used_readings(outcome->used);
        reply.mutable_ack()->set_late_readings(outcome->late);
        reply.mutable_ack()->set_is_settled(outcome->is_settled);
      }
      reply.mutable_ack()->set_sequence(std::exchange(ack_due_, 0));
      co_await write(frame_of(reply));
    }
    if (error_) co_return co_await refuse(*error_);
    co_await close_gently();
  }

  Credential credential_{};
  std::string stream_;
  bool is_passed_on_ = false;
  std::unique_ptr<Writer> writer_;
  Signal admitted_{socket().get_executor()};
  Signal reply_due_{socket().get_executor()};
  std::unique_ptr<FrameGate::Pass> pass_;
  std::uint64_t ack_due_ = 0;
  std::optional<FlushOutcome> outcome_;
  std::size_t unsynced_ = 0;
  bool submitting_ = false;
  bool was_released_ = false;
  bool finished_reading_ = false;
  std::optional<ProtocolError> error_;  // Why the connection is refused, if it is.
};

}  // namespace

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, PortState& port, Registry& registry) {
  return std::make_shared<GatewaySession>(std::move(socket), port, registry);
}

}  // namespace mife
