#pragma once

#include <memory>
#include <string>

#include "daemon/inputs/mqtt/mqtt_client.h"
#include "daemon/inputs/mqtt/sparkplug.h"
#include "daemon/stream/writer.h"

namespace mife {

// Decodes one subscription's messages on its client's thread, and hands them to a stream.
class MqttSource {
 public:
  MqttSource(const MqttSettings& settings, Registry& registry, Executor network);

  // On the network thread. What has been read is still handed over.
  void request_stop() { client_->request_stop(); }
  void join() { client_->join(); }

  void leave(bool is_for_good);  // After `join`, and after all that it has posted.

 private:
  void take_message(const MqttClient::Message& message);
  void take_sparkplug(const MqttClient::Message& message, std::int64_t arrival_ns);
  void hand_over(Decoded decoded, const std::string& source, const MqttClient::Message& message);
  void take_connection(const MqttClient::Problem& problem);
  void take_new_session();
  void take_full_queue();
  void report_gap(const std::string& text);  // On the network thread.
  void request_rebirth(const std::string& topic);

  MqttSettings settings_;
  Writer writer_;
  Executor network_;
  SparkplugDecoder sparkplug_;
  bool is_connected_ = false;
  bool has_been_connected_ = false;
  std::unique_ptr<MqttClient> client_;
};

}  // namespace mife
