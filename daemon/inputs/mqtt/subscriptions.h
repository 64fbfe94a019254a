#pragma once

#include <list>
#include <memory>
#include <string>

#include "daemon/stream/registry.h"

namespace mife {

class MqttSource;

// Keeps the MQTT sources that run in step with the settings. Network thread only.
class Subscriptions {
 public:
  // A broker knows a lasting session by a name made from `place`, which must not change from start to start.
  Subscriptions(Registry& registry, Threads threads, std::string place);
  ~Subscriptions();
  Subscriptions(const Subscriptions&) = delete;
  Subscriptions& operator=(const Subscriptions&) = delete;

  // Starts and stops sources. Returns why some could not start.
  std::vector<std::string> follow();
  void stop_all();

  bool empty() const { return running_.empty(); }

 private:
  struct Running {
    MqttSettings settings;
    std::unique_ptr<MqttSource> source;
    bool is_stopping = false;
  };

  bool is_served(const std::string& stream) const;
  void start(const MqttSettings& settings);
  void stop(std::list<Running>::iterator running);

  const Settings& settings_;
  Registry& registry_;
  Threads threads_;
  std::string place_;
  std::list<Running> running_;
  bool is_ending_ = false;
};

}  // namespace mife
