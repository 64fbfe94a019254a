#pragma once

#include <deque>
#include <memory>

#include "config/output_settings.h"
#include "daemon/mqtt/mosquitto_client.h"
#include "daemon/outputs/destination.h"

namespace mife {

// One connection to a broker, which ends with its first problem. The session is clean: what is not
// acknowledged is read from the stream's log again.
class MqttPublisher : public std::enable_shared_from_this<MqttPublisher> {
 public:
  explicit MqttPublisher(const OutputSettings& output);

  // With QoS 1. The first call connects.
  Receipt publish(std::span<const OutputMessage> messages, const std::stop_token& stop);
  void disconnect();

  bool has_timed_out() const { return has_timed_out_; }

 private:
  struct Flight {
    int id = 0;
    std::optional<int> reason;  // Of its PUBACK.
  };

  void set_callbacks();
  void connect(const std::stop_token& stop);
  void take_connack(int reason);
  void take_puback(int id, int reason);
  bool launch(const OutputMessage& message);
  void exchange(const std::stop_token& stop);
  void check(int outcome);
  void fail(std::string problem);

  OutputSettings output_;
  std::deque<Flight> flights_;  // In the order of their messages.
  Clock::time_point heard_;
  std::string problem_;
  std::uint32_t most_packet_bytes_ = UINT32_MAX;  // That the broker takes.
  bool is_accepted_ = false;
  bool has_timed_out_ = false;
  Mosquitto client_;
};

}  // namespace mife
