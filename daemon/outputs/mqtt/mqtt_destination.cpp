#include "daemon/outputs/mqtt/mqtt_destination.h"

#include <utility>

#include "daemon/outputs/mqtt/mqtt_messages.h"
#include "daemon/outputs/mqtt/mqtt_publisher.h"

namespace mife {
namespace {

class MqttDestination : public Destination {
 public:
  explicit MqttDestination(OutputSettings output) : output_(std::move(output)) {}

  void encode(const std::string& stream, const VectorBatch& batch, TimeRun /*run_before*/,
              OutputMessages& messages) const override {
    add_mqtt_messages(output_, stream, batch, messages);
  }

  Receipt send(std::span<const OutputMessage> messages, const std::stop_token& stop) override {
    constexpr std::size_t most_messages = 500;
    const bool is_reused = publisher_ != nullptr;
    // It is put back only if it works, so one that throws is never touched again.
    auto publisher =
        is_reused ? std::exchange(publisher_, nullptr) : std::make_shared<MqttPublisher>(output_);
    // After a failure, the messages behind a refused one would be sent again with every try.
    Receipt receipt =
        publisher->publish(messages.first(is_proven_ ? std::min(messages.size(), most_messages) : 1), stop);
    is_proven_ = receipt.problem.empty();
    if (is_proven_) {
      publisher_ = std::move(publisher);
      return receipt;
    }
    publisher->disconnect();
    // A broker may have closed an idle connection, and that is no failure.
    return is_reused && receipt.done == 0 && !publisher->has_timed_out() ? Receipt() : receipt;
  }

  void hang_up() override {
    if (publisher_) std::exchange(publisher_, nullptr)->disconnect();
  }

 private:
  OutputSettings output_;
  std::shared_ptr<MqttPublisher> publisher_;
  bool is_proven_ = false;
};

}  // namespace

std::unique_ptr<Destination> make_mqtt_destination(const OutputSettings& output) {
  return std::make_unique<MqttDestination>(output);
}

}  // namespace mife
