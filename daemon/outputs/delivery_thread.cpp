#include "daemon/outputs/delivery_thread.h"

#include <utility>

namespace mife {

DeliveryThread::DeliveryThread(std::unique_ptr<Destination> destination, Handlers handlers)
    : destination_(std::move(destination)),
      handlers_(std::move(handlers)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeliveryThread::start(Delivery delivery) {
  const std::scoped_lock lock(mutex_);
  next_ = std::move(delivery);
  has_delivery_.notify_one();
}

void DeliveryThread::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (const auto delivery = await_delivery(stop)) {
      handlers_.report(deliver(*delivery, *destination_, stop));
    } else {
      destination_->hang_up();
    }
  }
  destination_->hang_up();
  handlers_.ended();
}

std::optional<Delivery> DeliveryThread::await_delivery(const std::stop_token& stop) {
  // An idle connection is closed before a peer or a firewall forgets it, so that it needs no pings.
  constexpr std::chrono::seconds longest_idle(30);
  std::unique_lock lock(mutex_);
  has_delivery_.wait_for(lock, stop, longest_idle, [this] { return next_.has_value(); });
  return std::exchange(next_, std::nullopt);
}

}  // namespace mife
