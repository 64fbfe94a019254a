#include "daemon/outputs/native/consumer_session.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/outputs/native/publications.h"
#include "mife/v1/stream.pb.h"

namespace mife {
namespace {

constexpr std::chrono::seconds heartbeat_interval(2);

class ConsumerSession : public StreamSession {
 public:
  using StreamSession::StreamSession;

  awaitable<void> run() override {
    std::optional<ProtocolError> refused;
    try {
      reader().set_max_bytes(max_subscribe_bytes);
      limit_reading_to(greeting_patience);
      const auto bytes = co_await read_message();
      if (!bytes) co_return;
      cancel_deadline();
      v1::Subscribe request;
      parse_message(*bytes, request);
      credential_ = credential_of(request.token());
      access().require(credential_, Right::subscribe, request.stream());
      stream_ = request.stream();
      if (!co_await reach_stream(request)) co_return;
      subscribe(request);
      co_await publish();
    } catch (const ProtocolError& error) {
      refused = error;
    }
    if (refused) co_return co_await refuse(*refused);
    co_await close_gently();
  }

  void wind_down() override {
    is_winding_down_ = true;
    stop_reading();
    news_.notify();
    if (!stream_.empty() && !feed_) hang_up();
  }

  void reconsider() override {
    if (has_moved() || (!stream_.empty() && !access().allows(credential_, Right::subscribe, stream_)))
      hang_up();
  }

 private:
  std::string refusal(const std::string& reason) const override {
    v1::Publication publication;
    publication.mutable_error()->set_message(reason);
    return frame_of(publication);
  }

  void hang_up() {
    leave_owner();
    close();
    news_.notify();
  }

  // Returns whether the consumer is served here.
  awaitable<bool> reach_stream(v1::Subscribe& request) {
    for (const bool is_relayed = request.is_relayed();; co_await news_.wait(heartbeat_interval / 4)) {
      const Where where = co_await find_owner(stream_, is_relayed, owner_patience);
      request.set_is_relayed(true);
      if (where == Where::there) co_await pipe(frame_of(request));
      if (where != Where::absent) co_return where == Where::here;
      if (request.epoch() != 0) throw started_over(request);
      if (!request.has_from_row()) request.set_from_row(0);
      if (!co_await write(heartbeat_without_stream(request))) co_return false;
    }
  }

  static ProtocolError started_over(const v1::Subscribe& request) {
    return {Refusal::position,
            fmt::format("row {} of epoch {} is not in the history of stream {}, which has started over. "
                        "Subscribe without an epoch",
                        request.from_row(), request.epoch(), request.stream())};
  }

  void subscribe(const v1::Subscribe& request) {
    feed_ = registry().feed(stream_);
    auto publications = std::make_unique<Publications>(feed_, request, [this] { news_.notify(); });
    const std::uint64_t row = publications->row();
    const bool known_epoch = request.epoch() >= feed_->first_epoch() && request.epoch() <= feed_->epoch();
    if (request.epoch() != 0 && (!known_epoch || row > feed_->next_row())) throw started_over(request);
    const Stream* stream = registry().find(stream_);
    const bool takes_rows =
        stream != nullptr && stream->definition().input != StreamDefinition::Input::readings;
    if (const std::uint64_t rows = takes_rows ? stream->counters().rows : 0; rows > 0 && row > rows) {
      throw ProtocolError(
          Refusal::position,
          fmt::format("row {} is not in the history of stream {}, which has {} rows", row, stream_, rows));
    }
    publications_ = std::move(publications);
  }

  // A consumer that has gone shows at the next write, which the heartbeat never lets be far off.
  awaitable<void> publish() {
    bool connected = co_await write(publications_->heartbeat());
    for (auto heartbeat_due = Clock::now() + heartbeat_interval; connected && socket().is_open();) {
      const auto frames = publications_->next();
      if (frames && !frames->empty()) {
        connected = co_await send(*frames);
      } else if (is_winding_down_ && publications_->is_at_end()) {
        co_return;
      } else if (Clock::now() >= heartbeat_due) {
        connected = co_await write(publications_->heartbeat());
      } else {
        // A long run of rows without alarms must not keep the network thread from others.
        co_await news_.wait(frames ? Clock::duration() : heartbeat_due - Clock::now());
        continue;
      }
      heartbeat_due = Clock::now() + heartbeat_interval;
    }
  }

  awaitable<bool> send(const std::vector<Piece>& frames) {
    std::vector<std::string_view> bytes(frames.size());
    std::ranges::transform(frames, bytes.begin(), &Piece::bytes);
    co_return co_await write(std::move(bytes));
  }

  Credential credential_{};
  std::string stream_;
  std::shared_ptr<Feed> feed_;
  Signal news_{socket().get_executor()};
  std::unique_ptr<Publications> publications_;
  bool is_winding_down_ = false;
};

}  // namespace

std::shared_ptr<Session> make_consumer_session(tcp::socket socket, PortState& port, Registry& registry) {
  return std::make_shared<ConsumerSession>(std::move(socket), port, registry);
}

}  // namespace mife
