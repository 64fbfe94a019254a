#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "config/mqtt_settings.h"

struct mosquitto;

namespace mife {

// A subscription on a thread of its own, which reconnects with back-off. The handlers run on that
// thread, and nothing more is read while one of them blocks.
class MqttClient {
 public:
  struct Handlers {
    std::function<void(std::string_view topic, std::string_view body)> message;
    std::function<void(const std::string& problem)> connection;  // Empty once subscribed.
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

 private:
  void run(const std::stop_token& stop);
  std::string stay_connected(const std::stop_token& stop);
  void set_callbacks();

  MqttSettings settings_;
  Handlers handlers_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  bool is_subscribed_ = false;
  std::string refusal_;
  std::jthread thread_;
};

}  // namespace mife
