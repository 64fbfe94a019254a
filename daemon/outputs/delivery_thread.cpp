#include "daemon/outputs/delivery_thread.h"

#include <utility>

namespace mife {

DeliveryThread::DeliveryThread(std::unique_ptr<Destination> destination, Handlers handlers,
                               Clock::duration longest_idle)
    : destination_(std::move(destination)),
      handlers_(std::move(handlers)),
      longest_idle_(longest_idle),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeliveryThread::start(Delivery delivery) {
  const std::scoped_lock lock(mutex_);
  next_ = std::move(delivery);
  has_delivery_.notify_one();
}

void DeliveryThread::run(const std::stop_token& stop) {
  // Deliveries do not count as use, since those of an output for alarms mostly hold no message.
  Clock::time_point last_used = Clock::now();
  while (!stop.stop_requested()) {
    const std::optional<Delivery> delivery = await_delivery(stop);
    if (Clock::now() - last_used >= longest_idle_) destination_->hang_up();
    if (!delivery) continue;
    DeliveryReport report = deliver(*delivery, *destination_, stop);
    if (report.sent > 0) last_used = Clock::now();
    handlers_.report(std::move(report));
  }
  destination_->hang_up();
  handlers_.ended();
}

std::optional<Delivery> DeliveryThread::await_delivery(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_delivery_.wait_for(lock, stop, longest_idle_, [this] { return next_.has_value(); });
  return std::exchange(next_, std::nullopt);
}

}  // namespace mife
