#include <fmt/core.h>

#include "daemon/ingest/rows_decoder.h"
#include "daemon/net/sessions.h"
#include "daemon/stream/registry.h"
#include "daemon/stream/stream.h"
#include "mife/v1/stream.pb.h"
#include "proto/names.h"

namespace mife {
namespace {

// Room for the most tags with the longest names.
constexpr std::size_t max_hello_bytes = std::size_t{3} << 20U;

constexpr std::chrono::seconds last_sync_patience(3);

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Reading and replying run side by side, so that a gateway that ignores its Acks is not held up by them.
class GatewaySession : public Session {
 public:
  GatewaySession(tcp::socket connection, Registry& registry, ConnectedRuns& runs)
      : Session(std::move(connection)), registry_(registry), runs_(runs) {}

  awaitable<void> run() override {
    try {
      co_await read_requests();
    } catch (const ProtocolError& error) {
      reason_ = error.what();
    }
    pass_.reset();
    leave_stream();
    finished_reading_ = true;
    close_after(greeting_patience);
    reply_due_.notify();
    if (!welcomed_) co_await send_replies();
  }

  void wind_down() override { stop_reading(); }

 private:
  std::string refusal(const std::string& reason) const override {
    v1::IngestReply reply;
    reply.mutable_error()->set_message(reason);
    return frame_of(reply);
  }

  awaitable<void> read_requests() {
    reader().set_max_bytes(max_hello_bytes);
    limit_reading_to(greeting_patience);
    auto bytes = co_await read_message();
    if (!bytes) co_return;
    cancel_deadline();
    const RowsDecoder decoder = greet(*bytes);
    reader().set_max_bytes(max_frame_bytes);
    welcomed_ = true;
    resume_after_ = stream_->last_sequence(run_);
    start(send_replies());

    for (bytes = co_await read_message(); bytes; bytes = co_await read_message()) {
      submit(decode(*bytes, decoder));
      while (submitting_) co_await admitted_.wait();
      pass_.reset();
      if (error_code gone; socket().available(gone) == 0) reader().shrink();
      check_stream();
      if (was_released_) break;
    }
  }

  awaitable<void> make_room_for(std::size_t frame_bytes) override {
    if (stream_ == nullptr || pass_ || frame_bytes <= FrameReader::read_ahead_bytes) co_return;
    pass_ = std::make_unique<FrameGate::Pass>(stream_->frame_gate(), frame_bytes,
                                              Task([this] { admitted_.notify(); }));
    while (!pass_->is_open() && !has_stopped_reading()) co_await admitted_.wait(std::chrono::seconds(1));
  }

  RowsDecoder greet(std::string_view bytes) {
    v1::IngestRequest request;
    parse_message(bytes, request);
    if (!request.has_hello()) throw ProtocolError("the first request must be Hello");
    const v1::Hello& hello = request.hello();
    if (hello.source().size() > max_name_bytes) {
      throw ProtocolError(fmt::format("a source's name may have at most {} bytes", max_name_bytes));
    }
    const std::vector<std::string> tags = tags_of(hello);
    stream_ = &registry_.open(hello.stream(), tags);
    check_stream();
    const auto others =
        stream_->settings().tags.empty() ? RowsDecoder::OtherTags::refuse : RowsDecoder::OtherTags::leave_out;
    RowsDecoder decoder(tags, stream_->definition().columns(), others);
    run_ = {hello.source(), hello.run()};
    take_over_run();
    return decoder;
  }

  Request decode(std::string_view bytes, const RowsDecoder& decoder) const {
    v1::IngestRequest message;
    parse_message(bytes, message);
    if (message.sequence() != 0 && run_.number == 0)
      throw ProtocolError("a sequence number needs Hello.run to be set");
    if (message.has_rows()) return {decoder.decode(message.rows(), now_ns()), run_, message.sequence()};
    if (message.has_flush()) return {Flush{}, run_, message.sequence()};
    if (message.has_hello()) throw ProtocolError("a connection takes only one Hello");
    if (message.has_readings()) throw ProtocolError("this version does not take Readings. Send whole Rows");
    throw ProtocolError("malformed request: it is empty, or of a kind that this version does not know");
  }

  void submit(Request request) {
    check_stream();
    submitting_ = true;
    const std::uint64_t sequence = request.sequence;
    const auto admitted = [this](bool has_place) {
      was_released_ = !has_place;
      unsynced_ -= has_place ? 0 : 1;
      submitting_ = false;
      admitted_.notify();
    };
    const auto durable = [this, alive = weak_from_this(), sequence] {
      if (alive.expired()) return;
      --unsynced_;
      ack_due_ = std::max(ack_due_, sequence);
      reply_due_.notify();
    };
    ++unsynced_;
    stream_->submit(std::move(request), {admitted, durable});
  }

  awaitable<void> send_replies() {
    v1::IngestReply reply;
    if (welcomed_) {
      reply.mutable_welcome()->set_last_sequence(resume_after_);
      reply.mutable_welcome()->set_max_frame_bytes(max_frame_bytes);
      co_await write(frame_of(reply));
    }
    while (ack_due_ != 0 || !finished_reading_ || unsynced_ > 0) {
      if (ack_due_ == 0) {
        // What the disk does not take in time is left to the source's next connection.
        const bool was_finished = finished_reading_;
        const bool has_news =
            co_await reply_due_.wait(was_finished ? last_sync_patience : std::chrono::hours(1));
        if (was_finished && !has_news) break;
        continue;
      }
      reply.mutable_ack()->set_sequence(std::exchange(ack_due_, 0));
      co_await write(frame_of(reply));
    }
    if (reason_.empty()) {
      co_await close_gently();
    } else {
      co_await refuse(reason_);
    }
  }

  void check_stream() const {
    if (!stream_->failure().empty()) throw ProtocolError(stream_->failure());
  }

  void take_over_run() {
    if (run_.number == 0) return;
    const auto earlier = std::exchange(runs_[{stream_->name(), run_}], weak_from_this()).lock();
    if (!earlier) return;
    auto& replaced = static_cast<GatewaySession&>(*earlier);
    replaced.reason_ = "a newer connection of the same run has replaced this one";
    replaced.stop_reading();
  }

  void leave_stream() {
    if (stream_ == nullptr) return;
    const auto entry = runs_.find({stream_->name(), run_});
    if (entry != runs_.end() && entry->second.lock().get() == this) runs_.erase(entry);
    registry_.release(*std::exchange(stream_, nullptr));
  }

  Registry& registry_;
  ConnectedRuns& runs_;
  Stream* stream_ = nullptr;
  Run run_;
  Signal admitted_{socket().get_executor()};
  Signal reply_due_{socket().get_executor()};
  std::uint64_t resume_after_ = 0;
  std::uint64_t ack_due_ = 0;
  std::size_t unsynced_ = 0;
  std::unique_ptr<FrameGate::Pass> pass_;
  bool welcomed_ = false;
  bool submitting_ = false;
  bool was_released_ = false;
  bool finished_reading_ = false;
  std::string reason_;  // Why the connection is refused, if it is.
};

}  // namespace

std::shared_ptr<Session> make_gateway_session(tcp::socket socket, Registry& registry, ConnectedRuns& runs) {
  return std::make_shared<GatewaySession>(std::move(socket), registry, runs);
}

}  // namespace mife
