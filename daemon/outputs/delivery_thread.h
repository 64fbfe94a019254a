#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/base/threads.h"
#include "daemon/outputs/delivery.h"

namespace mife {

// Makes one delivery at a time, so that no other thread encodes, looks a name up or waits for the peer.
class DeliveryThread {
 public:
  // Both are called on the thread.
  struct Handlers {
    std::function<void(DeliveryReport)> report;
    Task ended;
  };

  // An idle connection is closed before a peer or a firewall forgets it, so that it needs no pings.
  DeliveryThread(std::unique_ptr<Destination> destination, Handlers handlers,
                 Clock::duration longest_idle = std::chrono::seconds(30));

  void start(Delivery delivery);  // Only after the report of the last.
  void request_stop() { thread_.request_stop(); }

 private:
  void run(const std::stop_token& stop);
  std::optional<Delivery> await_delivery(const std::stop_token& stop);

  std::unique_ptr<Destination> destination_;
  Handlers handlers_;
  Clock::duration longest_idle_;
  std::mutex mutex_;
  std::condition_variable_any has_delivery_;
  std::optional<Delivery> next_;
  std::jthread thread_;
};

}  // namespace mife
