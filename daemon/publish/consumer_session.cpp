#include <fmt/core.h>

#include "daemon/net/sessions.h"
#include "daemon/stream/registry.h"
#include "mife/v1/stream.pb.h"

namespace mife {
namespace {

constexpr std::size_t max_subscribe_bytes = 16'384;
constexpr std::chrono::seconds heartbeat_interval(2);

std::string gap_frame(std::uint64_t first_row, std::uint64_t end_row) {
  v1::Publication publication;
  publication.mutable_gap()->set_first_row(first_row);
  publication.mutable_gap()->set_rows(end_row - first_row);
  return frame_of(publication);
}

class ConsumerSession : public Session {
 public:
  ConsumerSession(tcp::socket connection, Registry& registry)
      : Session(std::move(connection)), registry_(registry) {}

  ~ConsumerSession() override {
    if (feed_) feed_->unwatch(this);
  }

  awaitable<void> run() override {
    std::string reason;
    try {
      reader().set_max_bytes(max_subscribe_bytes);
      limit_reading_to(greeting_patience);
      const auto bytes = co_await read_message();
      if (!bytes) co_return;
      cancel_deadline();
      subscribe(*bytes);
    } catch (const ProtocolError& error) {
      reason = error.what();
    }
    if (!reason.empty()) co_return co_await refuse(reason);
    co_await publish();
    co_await close_gently();
  }

  void wind_down() override {
    winding_down_ = true;
    stop_reading();
    news_.notify();
  }

 private:
  std::string refusal(const std::string& reason) const override {
    v1::Publication publication;
    publication.mutable_error()->set_message(reason);
    return frame_of(publication);
  }

  void subscribe(std::string_view bytes) {
    v1::Subscribe request;
    parse_message(bytes, request);
    feed_ = registry_.feed(request.stream());
    row_ = request.has_from_row() ? request.from_row() : feed_->next_row();
    const bool known_epoch = request.epoch() >= feed_->first_epoch() && request.epoch() <= feed_->epoch();
    if (request.epoch() != 0 && (!known_epoch || row_ > feed_->next_row())) {
      throw ProtocolError(
          fmt::format("row {} of epoch {} is not in the history of stream {}, which has started over. "
                      "Subscribe without an epoch",
                      row_, request.epoch(), request.stream()));
    }
    feed_->watch(this, [this] { news_.notify(); });
  }

  // A consumer that has gone shows at the next write, which the heartbeat never lets be far off.
  awaitable<void> publish() {
    using Clock = std::chrono::steady_clock;
    bool connected = co_await write(heartbeat_frame());
    for (auto heartbeat_due = Clock::now() + heartbeat_interval; connected;) {
      const std::vector<Chunk> chunks = feed_->read(row_);
      if (chunks.empty() && winding_down_) co_return;
      if (!chunks.empty()) {
        connected = co_await send(chunks);
      } else if (Clock::now() >= heartbeat_due) {
        connected = co_await write(heartbeat_frame());
      } else {
        co_await news_.wait(heartbeat_due - Clock::now());
        continue;
      }
      heartbeat_due = Clock::now() + heartbeat_interval;
    }
  }

  awaitable<bool> send(std::vector<Chunk> chunks) {
    const std::string gap = chunks.front().first_row > row_ ? gap_frame(row_, chunks.front().first_row) : "";
    std::vector<std::string_view> frames(1, gap);
    for (const Chunk& chunk : chunks) frames.emplace_back(*chunk.frame);
    row_ = chunks.back().end_row;
    co_return co_await write(std::move(frames));
  }

  std::string heartbeat_frame() const {
    v1::Publication publication;
    publication.mutable_heartbeat()->set_next_row(feed_->next_row());
    // A stream with no vectors has no epoch yet that a consumer could resume in.
    if (feed_->next_row() > 0) publication.mutable_heartbeat()->set_epoch(feed_->epoch());
    return frame_of(publication);
  }

  Registry& registry_;
  std::shared_ptr<Feed> feed_;
  std::uint64_t row_ = 0;
  Signal news_{socket().get_executor()};
  bool winding_down_ = false;
};

}  // namespace

std::shared_ptr<Session> make_consumer_session(tcp::socket socket, Registry& registry) {
  return std::make_shared<ConsumerSession>(std::move(socket), registry);
}

}  // namespace mife
