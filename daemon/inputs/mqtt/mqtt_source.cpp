#include "daemon/inputs/mqtt/mqtt_source.h"

#include <spdlog/spdlog.h>

#include "daemon/base/clock.h"
#include "daemon/base/limits.h"
#include "daemon/base/throttled_log.h"
#include "daemon/inputs/mqtt/json_readings.h"
#include "daemon/inputs/mqtt/topic_filters.h"
#include "proto/names.h"

namespace mife {

MqttSource::MqttSource(const MqttSettings& settings, Registry& registry, Executor network)
    : settings_(settings), writer_(registry, settings.stream), network_(std::move(network)) {
  writer_.claim(Writer::Input::readings);
  MqttSettings subscribed = settings;
  if (settings.format == MqttSettings::Format::sparkplug)
    subscribed.topics = whole_node_filters(settings.topics);
  client_ = std::make_unique<MqttClient>(
      std::move(subscribed),
      MqttClient::Handlers{
          .message = [this](const MqttClient::Message& message) { take_message(message); },
          .connection = [this](const MqttClient::Problem& problem) { take_connection(problem); },
          .new_session = [this] { take_new_session(); },
          .full_queue = [this] { take_full_queue(); },
          .tick =
              [this] {
                for (const std::string& topic : sparkplug_.due_rebirths(now_ns())) request_rebirth(topic);
              }});
  writer_.subscriptions()[settings_.name] = "not connected yet";
  client_->start();  // Only now, since the handlers use `client_`.
}

void MqttSource::leave(bool is_for_good) {
  writer_.subscriptions().erase(settings_.name);
  writer_.subscription_notes().erase(settings_.name);
  if (is_for_good) writer_.write(SourceGone{settings_.name, now_ns()});
}

void MqttSource::take_message(const MqttClient::Message& message) {
  const std::int64_t arrival_ns = now_ns();
  const std::string& topic = message.topic;
  const std::string of_topic = fmt::format("{}/{}", settings_.name, topic.substr(0, max_name_bytes));
  Decoded unused;
  if (message.body.size() > max_mqtt_message_bytes) {
    unused.fault("too_large", "it is larger than the limit of 4 MiB");
    return hand_over(std::move(unused), of_topic, message);
  }
  if (settings_.format == MqttSettings::Format::sparkplug) return take_sparkplug(message, arrival_ns);
  // A lasting session also keeps the subscriptions of earlier settings.
  if (!matches_filters(settings_.topics, topic)) {
    unused.pass_over("not_chosen");
    return hand_over(std::move(unused), settings_.name, message);
  }
  // With a topic to each tag, a steady one's silence must not make it a source that has gone.
  if (settings_.format == MqttSettings::Format::number)
    return hand_over(decode_number(topic, message.body, arrival_ns), settings_.name, message);
  hand_over(decode_json(topic, message.body, settings_.fields, arrival_ns), of_topic, message);
}

void MqttSource::take_sparkplug(const MqttClient::Message& message, std::int64_t arrival_ns) {
  SparkplugDecoder::Message parts = sparkplug_.decode(
      message.topic, message.body, arrival_ns, chooses_sparkplug_source(settings_.topics, message.topic));
  if (parts.source.empty()) return;
  const std::string source = fmt::format("{}/{}", settings_.name, parts.source.substr(0, max_name_bytes));
  if (!parts.history.names.empty() || !parts.history.unused.empty())
    hand_over(std::move(parts.history), source, message);
  hand_over(std::move(parts.decoded), source, message);
  if (parts.voids_values)
    network_([this, gone = SourceGone{source, arrival_ns, true}] { writer_.write(gone); });
  if (!parts.rebirth_topic.empty()) request_rebirth(parts.rebirth_topic);
}

void MqttSource::request_rebirth(const std::string& topic) {
  if (settings_.rebirth) client_->publish(topic, SparkplugDecoder::rebirth_request(now_ns()));
}

void MqttSource::hand_over(Decoded decoded, const std::string& source, const MqttClient::Message& message) {
  for (const std::string& fault : decoded.faults)
    warn_throttled(
        fmt::format("mqtt {}: a message on {}: {}", settings_.name, in_quotes(message.topic), fault));
  Readings& readings = decoded.readings;
  readings.source = source;
  readings.is_connectionless = settings_.format != MqttSettings::Format::sparkplug;
  if (message.is_retained && !readings.has_own_times) readings.kind = Readings::Kind::retained;
  network_([this, durable = client_->defer_ack(), shared = std::make_shared<Decoded>(std::move(decoded))] {
    writer_.write(std::move(*shared), [durable](const std::string& /*refusal*/) { durable(); });
  });
}

void MqttSource::take_connection(const MqttClient::Problem& problem) {
  const bool was_connected = std::exchange(is_connected_, problem.text.empty());
  if (is_connected_) {
    has_been_connected_ = true;
    spdlog::info("mqtt {}: subscribed at {}", settings_.name, settings_.broker.text());
  } else {
    warn_throttled(fmt::format("mqtt {}: {}: {}", settings_.name, settings_.broker.text(), problem.text));
    sparkplug_.forget_births();
  }
  network_([this, problem, is_lost = was_connected && !is_connected_] {
    writer_.subscriptions()[settings_.name] = problem.text;
    writer_.subscription_notes()[settings_.name].is_our_fault = problem.is_ours;
    if (is_lost) writer_.write(SourceGone{settings_.name, now_ns()});
  });
}

void MqttSource::take_new_session() {
  network_([this, had_session = has_been_connected_] {
    if (had_session || writer_.has_heard_from(settings_.name))
      report_gap("the broker has lost our session, and with it what was published while we were away");
  });
}

void MqttSource::take_full_queue() {
  network_([this] {
    report_gap(
        fmt::format("{} messages or more had queued up at the broker. If that is its limit "
                    "(max_queued_messages in Mosquitto), it has dropped others",
                    BacklogWatch::usual_queue));
  });
}

void MqttSource::report_gap(const std::string& text) {
  warn_throttled(fmt::format("mqtt {}: {}", settings_.name, text));
  SubscriptionNotes& notes = writer_.subscription_notes()[settings_.name];
  notes.gap = text;
  notes.gap_noticed = std::chrono::steady_clock::now();
}

}  // namespace mife
