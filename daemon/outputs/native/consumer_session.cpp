#include <fmt/core.h>

#include "daemon/cluster/relay.h"
#include "daemon/base/limits.h"
#include "daemon/net/services.h"
#include "daemon/net/sessions.h"
#include "mife/v1/stream.pb.h"

namespace mife {
namespace {

constexpr std::chrono::seconds heartbeat_interval(2);

class ConsumerSession : public Session {
 public:
  ConsumerSession(tcp::socket connection, Services& services)
      : Session(std::move(connection), services.publish_refusals), services_(services) {}

  ~ConsumerSession() override {
    if (feed_) feed_->unwatch(&row_);
  }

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
      services_.settings.access.require(credential_, Right::subscribe, request.stream());
      stream_ = request.stream();
      if (services_.fleet != nullptr && !co_await find_owner(request)) co_return;
      subscribe(request);
    } catch (const ProtocolError& error) {
      refused = error;
    }
    if (!refused) co_await publish();
    if (!stretch_.failure.empty())
      refused.emplace(Refusal::unavailable, fmt::format("row {} cannot be read: {}", row_, stretch_.failure));
    if (refused) co_return co_await refuse(*refused);
    co_await close_gently();
  }

  void wind_down() override {
    winding_down_ = true;
    stop_reading();
    news_.notify();
    if (relay_ && !feed_) hang_up();
  }

  void reconsider() override {
    const bool has_lost_right =
        !stream_.empty() && !services_.settings.access.allows(credential_, Right::subscribe, stream_);
    if (has_lost_right || (relay_ && relay_->is_outdated())) hang_up();
  }

 private:
  std::string refusal(const std::string& reason) const override {
    v1::Publication publication;
    publication.mutable_error()->set_message(reason);
    return frame_of(publication);
  }

  void hang_up() {
    if (relay_) relay_->close();
    close();
    news_.notify();
  }

  // Returns whether the consumer is served here.
  awaitable<bool> find_owner(v1::Subscribe& request) {
    relay_ = std::make_shared<Relay>(socket().get_executor(), services_, Port::publish, stream_,
                                     request.is_relayed());
    Relay::Way way = co_await relay_->find(owner_patience);
    v1::Publication nothing_yet;
    nothing_yet.mutable_heartbeat();
    for (; way == Relay::Way::absent; way = co_await relay_->find(owner_patience)) {
      if (request.epoch() != 0) throw started_over(request);
      if (!request.has_from_row()) request.set_from_row(0);
      if (!co_await write(frame_of(nothing_yet))) co_return false;
      co_await news_.wait(heartbeat_interval / 4);
    }
    request.set_is_relayed(true);
    if (way == Relay::Way::there) co_await relay_->pipe(link(), frame_of(request), shared_from_this());
    co_return way == Relay::Way::here;
  }

  static ProtocolError started_over(const v1::Subscribe& request) {
    return {Refusal::position,
            fmt::format("row {} of epoch {} is not in the history of stream {}, which has started over. "
                        "Subscribe without an epoch",
                        request.from_row(), request.epoch(), request.stream())};
  }

  void subscribe(const v1::Subscribe& request) {
    feed_ = services_.registry.feed(request.stream());
    row_ = request.has_from_row() ? request.from_row() : feed_->next_row();
    check_position(request);
    feed_->watch(&row_, [this] { news_.notify(); });
  }

  void check_position(const v1::Subscribe& request) const {
    const bool known_epoch = request.epoch() >= feed_->first_epoch() && request.epoch() <= feed_->epoch();
    if (request.epoch() != 0 && (!known_epoch || row_ > feed_->next_row())) throw started_over(request);
    const Stream* stream = services_.registry.find(request.stream());
    const std::uint64_t rows =
        stream != nullptr && !stream->status().takes_readings ? stream->status().rows_in() : 0;
    if (rows > 0 && row_ > rows) {
      throw ProtocolError(Refusal::position,
                          fmt::format("row {} is not in the history of stream {}, which has {} rows", row_,
                                      request.stream(), rows));
    }
  }

  // A consumer that has gone shows at the next write, which the heartbeat never lets be far off.
  awaitable<void> publish() {
    using Clock = std::chrono::steady_clock;
    bool connected = co_await write(heartbeat_frame());
    for (auto heartbeat_due = Clock::now() + heartbeat_interval; connected && socket().is_open();) {
      request_rows();
      while (is_reading_) co_await news_.wait();
      // NATS comes back, and the heartbeat's pause is that between tries.
      if (services_.fleet != nullptr && !stretch_.failure.empty()) stretch_ = {};
      const bool has_rows = stretch_.end_row > row_;
      if (!stretch_.failure.empty() || (!has_rows && winding_down_)) co_return;
      if (has_rows) {
        connected = co_await send_stretch();
      } else if (Clock::now() >= heartbeat_due) {
        connected = co_await write(heartbeat_frame());
      } else {
        co_await news_.wait(heartbeat_due - Clock::now());
        continue;
      }
      heartbeat_due = Clock::now() + heartbeat_interval;
    }
  }

  void request_rows() {
    is_reading_ = true;
    feed_->read(row_, [this, alive = weak_from_this()](Feed::Stretch stretch) {
      if (alive.expired()) return;
      stretch_ = std::move(stretch);
      is_reading_ = false;
      news_.notify();
    });
  }

  // Not a parameter: g++ 12 destroys an aggregate twice if it is made within a co_await.
  awaitable<bool> send_stretch() {
    const Feed::Stretch stretch = std::exchange(stretch_, {});
    std::deque<std::string> gaps;
    std::vector<std::string_view> frames;
    for (const Chunk& chunk : stretch.chunks) {
      if (chunk.first_row > row_) frames.emplace_back(gaps.emplace_back(gap_up_to(chunk.first_row)));
      frames.push_back(chunk.frame.bytes);
      row_ = chunk.end_row;
    }
    if (stretch.end_row > row_) frames.emplace_back(gaps.emplace_back(gap_up_to(stretch.end_row)));
    co_return co_await write(std::move(frames));
  }

  std::string gap_up_to(std::uint64_t end_row) {
    v1::Publication publication;
    publication.mutable_gap()->set_first_row(row_);
    publication.mutable_gap()->set_rows(end_row - row_);
    row_ = end_row;
    feed_->count_gap();
    return frame_of(publication);
  }

  std::string heartbeat_frame() const {
    v1::Publication publication;
    publication.mutable_heartbeat()->set_next_row(feed_->next_row());
    // A stream with no vectors has no epoch yet that a consumer could resume in.
    if (feed_->next_row() > 0) publication.mutable_heartbeat()->set_epoch(feed_->epoch());
    return frame_of(publication);
  }

  Services& services_;
  std::shared_ptr<Relay> relay_;
  Credential credential_{};
  std::string stream_;
  std::shared_ptr<Feed> feed_;
  std::uint64_t row_ = 0;
  Signal news_{socket().get_executor()};
  Feed::Stretch stretch_;
  bool is_reading_ = false;
  bool winding_down_ = false;
};

}  // namespace

std::shared_ptr<Session> make_consumer_session(tcp::socket socket, Services& services) {
  return std::make_shared<ConsumerSession>(std::move(socket), services);
}

}  // namespace mife
