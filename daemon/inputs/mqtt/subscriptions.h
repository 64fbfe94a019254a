#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "daemon/stream/registry.h"

namespace mife {

class MqttSource;

// Keeps the MQTT sources that run in step with the settings. Network thread only.
class Subscriptions {
 public:
  using IsServed = std::function<bool(const std::string& stream)>;

  // A broker knows a lasting session by a name made from `place`, which must not change from start to start.
  Subscriptions(const Settings& settings, Registry& registry, Threads threads, std::string place,
                IsServed is_served);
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

  void start(const MqttSettings& settings);
  void stop(std::list<Running>::iterator running);

  const Settings& settings_;
  Registry& registry_;
  Threads threads_;
  std::string place_;
  IsServed is_served_;
  std::list<Running> running_;
  bool is_ending_ = false;
};

}  // namespace mife
