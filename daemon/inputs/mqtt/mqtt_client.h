#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "config/mqtt_settings.h"
#include "daemon/inputs/mqtt/backlog_watch.h"
#include "daemon/inputs/mqtt/receipts.h"
#include "daemon/mqtt/mosquitto_client.h"

struct mosquitto_message;  // NOLINT(readability-identifier-naming): the library's.

namespace mife {

// A subscription on a thread of its own, which reconnects with back-off. The handlers run on that thread, and
// must not block.
//
// libmosquitto queues a PUBACK as soon as it reads a message, and can only write its whole queue. So the
// client reads a batch, waits until all of it is durable, and only then lets the library write.
class MqttClient {
 public:
  struct Message {
    std::string topic;
    std::string_view body;
    bool is_retained = false;
  };

  struct Problem {
    std::string text;
    bool is_ours = false;  // It lies in our settings or resources, so the broker's return will not end it.
  };

  struct Handlers {
    std::function<void(const Message&)> message;
    std::function<void(const Problem&)> connection;  // With no text once subscribed.
    std::function<void()> new_session;               // The broker has no lasting session for us.
    std::function<void()> full_queue;                // It may have dropped messages.
    std::function<void()> tick;                      // About once a second while subscribed.
  };

  MqttClient(MqttSettings settings, Handlers handlers);
  ~MqttClient();
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;

  void start();
  void request_stop() { thread_.request_stop(); }
  void join() { thread_.join(); }

  // From within a handler only.
  void publish(const std::string& topic, std::string_view body);
  // From the message handler only. The message is not acknowledged until the result has been called, once,
  // from any thread.
  std::function<void()> defer_ack();

 private:
  using Time = std::chrono::steady_clock::time_point;

  // What starts afresh with each connection.
  struct Connection {
    Time heard;
    Time pinged = heard;
    Time ticked = heard;
    bool is_accepted = false;
    bool is_subscribed = false;
    bool is_writing = false;                     // The library has written a part of its queue.
    std::optional<std::uint64_t> first_unacked;  // `taken_` at the batch's first QoS 1 message.
    Time batch_began{};
    BacklogWatch backlog{};
    Problem problem{};  // The first, which ends it.
  };

  void set_callbacks();
  void take_connack(int answer, bool has_session);
  void take_message(const mosquitto_message& message);

  void run(const std::stop_token& stop);
  void connect(const std::stop_token& stop);
  void write_if_durable();
  void wait_and_read();
  void keep_alive();
  void disconnect();
  void await_receipt();
  void check(int outcome);
  void fail(Problem problem);
  std::uint64_t not_yet_durable() const { return taken_ - receipts_->count(); }

  MqttSettings settings_;
  Handlers handlers_;
  Mosquitto client_;
  // A stream may report a message as durable after its client has gone.
  std::shared_ptr<Receipts> receipts_ = std::make_shared<Receipts>();
  std::uint64_t taken_ = 0;
  std::size_t bytes_taken_ = 0;  // Since all was last durable.
  Connection connection_;
  std::jthread thread_;
};

}  // namespace mife
