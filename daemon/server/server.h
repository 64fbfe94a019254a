#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "config/settings.h"
#include "daemon/stream/stream_status.h"

namespace mife {

// The daemon: three ports, the streams, and the workers.
class Server {
 public:
  // Takes up the stored streams and listens, or throws. The streams to `relearn` start a new epoch.
  explicit Server(Settings settings, const std::vector<std::string>& relearn = {});
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // With the ports that were really bound.
  ListenSettings addresses() const;

  void stop_on_signals();

  // On SIGHUP. `load` throws if the settings are bad, and the old ones then stay.
  void reload_with(const std::function<Settings()>& load);

  // The calling thread becomes the network thread. Returns once the daemon has stopped and drained.
  void run();

  // These two are for other threads, while `run` lasts.
  void stop();
  std::vector<StreamStatus> status();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mife
