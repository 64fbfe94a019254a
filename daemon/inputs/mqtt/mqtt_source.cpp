#include "daemon/inputs/mqtt/mqtt_source.h"

#include <spdlog/spdlog.h>

#include "daemon/base/clock.h"
#include "daemon/base/limits.h"
#include "daemon/base/throttled_log.h"
#include "daemon/inputs/mqtt/json_readings.h"
#include "proto/names.h"

namespace mife {
namespace {

// libmosquitto acknowledges a message before we see it, so a crash can lose this many.
constexpr std::size_t max_handed_over = 100;

}  // namespace

MqttSource::MqttSource(const MqttSettings& settings, Registry& registry, Executor network)
    : settings_(settings), writer_(registry, settings.stream), network_(std::move(network)) {
  writer_.claim(Writer::Input::readings);
  client_ = std::make_unique<MqttClient>(
      settings, MqttClient::Handlers{
                    [this](std::string_view topic, std::string_view body) { take_message(topic, body); },
                    [this](const std::string& problem) { take_connection(problem); }});
  writer_.subscriptions()[settings_.name] = "not connected yet";
  client_->start();  // Only now, since the handlers use `client_`.
}

void MqttSource::request_stop() {
  client_->request_stop();
  const std::scoped_lock lock(room_->mutex);
  room_->is_stopping = true;
  room_->changed.notify_all();
}

void MqttSource::leave(bool is_for_good) {
  writer_.subscriptions().erase(settings_.name);
  if (is_for_good) writer_.write(SourceGone{settings_.name, now_ns()});
}

void MqttSource::take_message(std::string_view topic, std::string_view body) {
  const std::int64_t arrival_ns = now_ns();
  const std::string of_topic = fmt::format("{}/{}", settings_.name, topic.substr(0, max_name_bytes));
  if (body.size() > max_mqtt_message_bytes) {
    Decoded refused;
    refused.fault("too_large", "it is larger than the limit of 4 MiB");
    return hand_over(std::move(refused), of_topic, topic);
  }
  // With a topic to each tag, a steady one's silence must not make it a source that has gone.
  if (settings_.format == MqttSettings::Format::number)
    return hand_over(decode_number(topic, body, arrival_ns), settings_.name, topic);
  if (settings_.format == MqttSettings::Format::json)
    return hand_over(decode_json(topic, body, settings_.fields, arrival_ns), of_topic, topic);

  SparkplugDecoder::Message message = sparkplug_.decode(topic, body, arrival_ns);
  if (message.source.empty()) return;
  const std::string source = fmt::format("{}/{}", settings_.name, message.source.substr(0, max_name_bytes));
  hand_over(std::move(message.decoded), source, topic);
  if (message.voids_values)
    network_([this, gone = SourceGone{source, arrival_ns, true}] { writer_.write(gone); });
  if (settings_.rebirth && !message.rebirth_topic.empty())
    client_->publish(message.rebirth_topic, SparkplugDecoder::rebirth_request(arrival_ns));
}

void MqttSource::hand_over(Decoded decoded, const std::string& source, std::string_view topic) {
  for (const std::string& fault : decoded.faults)
    warn_throttled(fmt::format("mqtt {}: a message on {}: {}", settings_.name, in_quotes(topic), fault));
  decoded.readings.source = source;
  decoded.readings.is_connectionless = settings_.format != MqttSettings::Format::sparkplug;
  {
    std::unique_lock lock(room_->mutex);
    room_->changed.wait(lock, [this] { return room_->handed_over < max_handed_over || room_->is_stopping; });
    ++room_->handed_over;
  }
  network_([this, message = std::make_shared<Decoded>(std::move(decoded))] {
    writer_.write(std::move(*message), [room = room_](const std::string& /*refusal*/) {
      const std::scoped_lock lock(room->mutex);
      --room->handed_over;
      room->changed.notify_one();
    });
  });
}

void MqttSource::take_connection(const std::string& problem) {
  const bool was_connected = std::exchange(was_connected_, problem.empty());
  if (problem.empty()) spdlog::info("mqtt {}: subscribed at {}", settings_.name, settings_.broker.text());
  if (!problem.empty())
    warn_throttled(fmt::format("mqtt {}: {}: {}", settings_.name, settings_.broker.text(), problem));
  if (!problem.empty()) sparkplug_.forget_births();
  network_([this, problem, is_lost = was_connected && !problem.empty()] {
    writer_.subscriptions()[settings_.name] = problem;
    if (is_lost) writer_.write(SourceGone{settings_.name, now_ns()});
  });
}

}  // namespace mife
