#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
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
  void request_stop();
  void join() { client_->join(); }

  void leave(bool is_for_good);  // After `join`, and after all that it has posted.

 private:
  void take_message(std::string_view topic, std::string_view body);
  void take_connection(const std::string& problem);
  void hand_over(Decoded decoded, const std::string& source, std::string_view topic);

  MqttSettings settings_;
  Writer writer_;
  Executor network_;
  SparkplugDecoder sparkplug_;
  bool was_connected_ = false;

  // A stream may report a message as durable after its source has gone.
  struct Room {
    std::mutex mutex;
    std::condition_variable changed;
    std::size_t handed_over = 0;  // Messages that are not yet durable.
    bool is_stopping = false;
  };
  std::shared_ptr<Room> room_ = std::make_shared<Room>();
  std::unique_ptr<MqttClient> client_;
};

}  // namespace mife
