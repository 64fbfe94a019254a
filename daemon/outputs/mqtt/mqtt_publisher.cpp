#include "daemon/outputs/mqtt/mqtt_publisher.h"

#include <fmt/core.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <random>
#include <system_error>

#include "daemon/base/blocking_call.h"

namespace mife {
namespace {

MqttLogin login_of(const OutputSettings& output) {
  std::random_device entropy;
  return {.client_id = output.client_id.empty() ? fmt::format("mife{:08x}{:08x}", entropy(), entropy())
                                                : output.client_id,
          .username = output.username,
          .password = output.password,
          .tls = output.tls};
}

// During the handshake of TLS the library claims to want to write, and does not.
bool waits_to_write(mosquitto* client) {
  const auto* tls = static_cast<const SSL*>(mosquitto_ssl_get(client));
  return tls != nullptr && SSL_is_init_finished(tls) == 0 ? SSL_want_write(tls)
                                                          : mosquitto_want_write(client);
}

void set_tcp_option(mosquitto* client, int option, int value) {
  setsockopt(mosquitto_socket(client), IPPROTO_TCP, option, &value, sizeof value);
}

}  // namespace

MqttPublisher::MqttPublisher(const OutputSettings& output)
    : output_(output), client_(new_mosquitto(login_of(output), this)) {
  // Under MQTT 3.1.1 a broker acknowledges even what its access rules make it drop.
  mosquitto_int_option(client_.get(), MOSQ_OPT_PROTOCOL_VERSION,
                       output.uses_mqtt_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  set_callbacks();
}

void MqttPublisher::set_callbacks() {
  // Only its log says why TLS failed.
  mosquitto_log_callback_set(
      client_.get(), !output_.tls ? nullptr : +[](mosquitto*, void* owner, int level, const char* text) {
        if (level == MOSQ_LOG_ERR) static_cast<MqttPublisher*>(owner)->fail(text);
      });
  mosquitto_connect_v5_callback_set(client_.get(), [](mosquitto*, void* owner, int reason, int /*flags*/,
                                                      const mosquitto_property* properties) {
    auto& self = *static_cast<MqttPublisher*>(owner);
    mosquitto_property_read_int32(properties, MQTT_PROP_MAXIMUM_PACKET_SIZE, &self.most_packet_bytes_, false);
    self.take_connack(reason);
  });
  mosquitto_publish_v5_callback_set(
      client_.get(), [](mosquitto*, void* owner, int id, int reason, const mosquitto_property*) {
        static_cast<MqttPublisher*>(owner)->take_puback(id, reason);
      });
  // Lower numbers are the library's own outcomes, which `check` gets too.
  mosquitto_disconnect_callback_set(client_.get(), [](mosquitto*, void* owner, int reason) {
    if (reason >= MQTT_RC_UNSPECIFIED)
      static_cast<MqttPublisher*>(owner)->fail(
          fmt::format("the broker hung up: {}", mosquitto_reason_string(reason)));
  });
}

void MqttPublisher::take_connack(int reason) {
  is_accepted_ = reason == MQTT_RC_SUCCESS;
  if (is_accepted_) return;
  fail(fmt::format(
      "the broker refuses the connection: {}{}",
      reason >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(reason) : mosquitto_connack_string(reason),
      reason == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION ? ". Set protocol: 3.1.1" : ""));
}

void MqttPublisher::take_puback(int id, int reason) {
  heard_ = Clock::now();
  if (const auto flight = std::ranges::find(flights_, id, &Flight::id); flight != flights_.end())
    flight->reason = reason;
}

Receipt MqttPublisher::publish(std::span<const OutputMessage> messages, const std::stop_token& stop) {
  constexpr std::size_t most_flights = 256;  // The library holds back those past the broker's own limit.
  if (!is_accepted_) connect(stop);
  heard_ = Clock::now();
  std::size_t done = 0;
  while (done < messages.size() && problem_.empty()) {
    while (flights_.size() < std::min(most_flights, messages.size() - done) &&
           launch(messages[done + flights_.size()])) {
    }
    if (!flights_.empty() && !flights_.front().reason) exchange(stop);
    for (; !flights_.empty() && flights_.front().reason; flights_.pop_front(), ++done) {
      const int reason = flights_.front().reason.value_or(0);
      if (reason < MQTT_RC_UNSPECIFIED) continue;
      return {.done = done,
              .problem = fmt::format("the broker refuses a message on {}: {}", messages[done].key,
                                     mosquitto_reason_string(reason)),
              .is_rejection = reason == MQTT_RC_PACKET_TOO_LARGE || reason == MQTT_RC_PAYLOAD_FORMAT_INVALID};
    }
  }
  return {.done = done, .problem = problem_};
}

void MqttPublisher::connect(const std::stop_token& stop) {
  constexpr int keep_alive_s = 60;  // Longer than a connection stays idle.
  const auto begin = [self = shared_from_this(), stop] {
    self->check(begin_connection(self->client_.get(), self->output_.peer, self->output_.tls.has_value(),
                                 keep_alive_s, stop));
  };
  if (!call_unless_stopped(begin, stop)) throw std::runtime_error("stopped");
  heard_ = Clock::now();
  while (!is_accepted_ && problem_.empty()) exchange(stop);
}

// Returns whether later messages may follow.
bool MqttPublisher::launch(const OutputMessage& message) {
  constexpr int qos = 1;
  constexpr std::size_t most_header_bytes = 10;
  if (!flights_.empty() && flights_.back().reason >= MQTT_RC_UNSPECIFIED) return false;
  Flight flight;
  // The library's own check lets a packet pass that is just over the limit, and version 2.0.11 then aborts.
  if (most_header_bytes + message.key.size() + message.body.size() > most_packet_bytes_) {
    flight.reason = MQTT_RC_PACKET_TOO_LARGE;
  } else {
    check(mosquitto_publish(client_.get(), &flight.id, message.key.c_str(),
                            static_cast<int>(message.body.size()), message.body.data(), qos, false));
  }
  flights_.push_back(flight);
  return problem_.empty();
}

void MqttPublisher::exchange(const std::stop_token& stop) {
  constexpr int poll_ms = 50;
  mosquitto* client = client_.get();
  if (problem_.empty() && mosquitto_want_write(client)) {
    // The library writes each message on its own, and this gathers them into packets.
    set_tcp_option(client, TCP_CORK, 1);
    check(mosquitto_loop_write(client, 1));
    set_tcp_option(client, TCP_CORK, 0);
  }
  if (!problem_.empty()) return;
  pollfd wait{mosquitto_socket(client), static_cast<short>(POLLIN | (waits_to_write(client) ? POLLOUT : 0)),
              0};
  if (wait.fd < 0) return fail("the broker hung up");
  const bool is_buffered = has_decrypted_bytes(client);
  // By default Mosquitto holds its next PUBACKs until TCP has acknowledged the last, which takes 40 ms.
  set_tcp_option(client, TCP_QUICKACK, 1);
  poll(&wait, 1, is_buffered ? 0 : poll_ms);
  // Reading also drives the handshake of TLS.
  if (is_buffered || wait.revents != 0) check(mosquitto_loop_read(client, 1));
  // The library does not notice when a handshake's connection has failed.
  if ((wait.revents & (POLLERR | POLLHUP | POLLNVAL)) != 0 && !is_accepted_)
    fail("the connection was refused or lost");
  if (stop.stop_requested()) fail("stopped");
  has_timed_out_ = Clock::now() - heard_ > output_.timeout;
  if (has_timed_out_)
    fail(fmt::format("no answer in {:g} s", std::chrono::duration<double>(output_.timeout).count()));
}

void MqttPublisher::disconnect() {
  if (!is_accepted_ || !problem_.empty()) return;
  mosquitto_disconnect(client_.get());
  mosquitto_loop_write(client_.get(), 1);
}

void MqttPublisher::check(int outcome) {
  if (outcome == MOSQ_ERR_SUCCESS) return;
  fail(outcome == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(outcome));
}

void MqttPublisher::fail(std::string problem) {
  if (problem.ends_with('.')) problem.pop_back();
  if (problem_.empty()) problem_ = std::move(problem);
}

}  // namespace mife
