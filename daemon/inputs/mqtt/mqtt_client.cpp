#include "daemon/inputs/mqtt/mqtt_client.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <vector>

namespace mife {
namespace {

using namespace std::chrono_literals;

constexpr int keep_alive_s = 30;
constexpr int at_least_once = 1;
constexpr int refused_subscription = 0x80;
constexpr int longest_poll_ms = 250;
constexpr auto between_pings = 5s;

// Of messages that are read and not yet durable.
constexpr std::uint64_t max_pending_messages = 1000;
constexpr std::size_t max_pending_bytes = 16 << 20;

MqttClient::Problem system_problem(int error) {
  constexpr std::array our_errors{EMFILE, ENFILE, ENOMEM, ENOBUFS, EACCES, EPERM};
  return {std::generic_category().message(error), std::ranges::count(our_errors, error) > 0};
}

// The library would queue its own ping behind the PUBACKs that must wait.
bool send_ping(mosquitto* client) {
  constexpr std::array<std::uint8_t, 2> ping{CMD_PINGREQ, 0};
  if (auto* tls = static_cast<SSL*>(mosquitto_ssl_get(client)))
    return SSL_write(tls, ping.data(), ping.size()) == std::ssize(ping);
  return send(mosquitto_socket(client), ping.data(), ping.size(), MSG_NOSIGNAL) == std::ssize(ping);
}

}  // namespace

MqttClient::MqttClient(MqttSettings settings, Handlers handlers)
    : settings_(std::move(settings)),
      handlers_(std::move(handlers)),
      // The broker keeps a lasting session's messages while we are away. Sparkplug asks hosts for a clean
      // one.
      client_(new_mosquitto({.client_id = settings_.client_id,
                             .is_clean = settings_.format == MqttSettings::Format::sparkplug,
                             .username = settings_.username,
                             .password = settings_.password,
                             .tls = settings_.tls},
                            this)) {
  set_callbacks();
}

void MqttClient::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

MqttClient::~MqttClient() = default;

void MqttClient::set_callbacks() {
  // Only its log says why TLS failed.
  mosquitto_log_callback_set(
      client_.get(), !settings_.tls ? nullptr : +[](mosquitto*, void* owner, int level, const char* text) {
        auto& self = *static_cast<MqttClient*>(owner);
        // A broker that goes away also makes TLS fail.
        const bool is_refusal =
            !self.connection_.is_accepted && std::string_view(text).find("eof") == std::string_view::npos;
        if (level == MOSQ_LOG_ERR) self.fail({text, is_refusal});
      });
  mosquitto_connect_with_flags_callback_set(
      client_.get(), [](mosquitto*, void* owner, int answer, int flags) {
        static_cast<MqttClient*>(owner)->take_connack(answer, (flags & 1) != 0);
      });
  mosquitto_subscribe_callback_set(client_.get(),
                                   [](mosquitto*, void* owner, int, int count, const int* granted) {
                                     auto& self = *static_cast<MqttClient*>(owner);
                                     if (std::count(granted, granted + count, refused_subscription) > 0)
                                       return self.fail({"the broker refuses the subscription", true});
                                     self.connection_.is_subscribed = true;
                                     self.handlers_.connection({});
                                   });
  mosquitto_message_callback_set(client_.get(),
                                 [](mosquitto*, void* owner, const mosquitto_message* message) {
                                   static_cast<MqttClient*>(owner)->take_message(*message);
                                 });
}

void MqttClient::take_connack(int answer, bool has_session) {
  if (answer != CONNACK_ACCEPTED)
    return fail({mosquitto_connack_string(answer), answer != CONNACK_REFUSED_SERVER_UNAVAILABLE});
  connection_.is_accepted = true;
  if (has_session) connection_.backlog.begin();
  if (!has_session && settings_.format != MqttSettings::Format::sparkplug) handlers_.new_session();
  std::vector<char*> topics;
  topics.reserve(settings_.topics.size());
  for (std::string& topic : settings_.topics) topics.push_back(topic.data());
  check(mosquitto_subscribe_multiple(client_.get(), nullptr, static_cast<int>(topics.size()), topics.data(),
                                     at_least_once, 0, nullptr));
}

void MqttClient::take_message(const mosquitto_message& message) {
  if (message.qos > 0 && !connection_.first_unacked) {
    connection_.first_unacked = taken_;
    connection_.batch_began = std::chrono::steady_clock::now();
  }
  if (message.qos > 0 && !message.retain && connection_.backlog.note_message()) handlers_.full_queue();
  const std::string_view body(static_cast<const char*>(message.payload), message.payloadlen);
  bytes_taken_ += body.size();
  handlers_.message({message.topic, body, message.retain});
}

std::function<void()> MqttClient::defer_ack() {
  ++taken_;
  return [receipts = receipts_] { receipts->add(); };
}

void MqttClient::run(const std::stop_token& stop) {
  constexpr auto first_pause = 100ms;
  std::mutex mutex;
  std::condition_variable_any never;
  for (auto pause = first_pause; !stop.stop_requested();
       pause = std::min<std::chrono::milliseconds>(2 * pause, 10s)) {
    const auto start = std::chrono::steady_clock::now();
    connect(stop);
    while (connection_.problem.text.empty()) {
      if (stop.stop_requested()) return disconnect();
      write_if_durable();
      wait_and_read();
      keep_alive();
    }
    handlers_.connection(connection_.problem);
    // A connection that is thrown off at once, as by a twin with the same id, is no success.
    if (connection_.is_subscribed && std::chrono::steady_clock::now() - start > 1s) pause = first_pause;
    // The broker will send these again, and a stream that holds back has no room for them twice.
    while (not_yet_durable() > 0 && !stop.stop_requested()) await_receipt();
    std::unique_lock lock(mutex);
    never.wait_for(lock, stop, pause, [] { return false; });
  }
}

void MqttClient::connect(const std::stop_token& stop) {
  connection_ = {};
  check(begin_connection(client_.get(), settings_.broker, settings_.tls.has_value(), keep_alive_s, stop));
  connection_.heard = connection_.pinged = std::chrono::steady_clock::now();
}

void MqttClient::write_if_durable() {
  if (connection_.first_unacked) {
    if (not_yet_durable() > 0) return;
    connection_.first_unacked.reset();
    if (std::chrono::steady_clock::now() - connection_.batch_began > 1s) connection_.backlog.begin();
  }
  if (mosquitto_want_write(client_.get())) check(mosquitto_loop_write(client_.get(), 1));
  connection_.is_writing = mosquitto_want_write(client_.get());
}

void MqttClient::wait_and_read() {
  if (!connection_.problem.text.empty()) return;
  const std::uint64_t pending = not_yet_durable();
  if (pending == 0) bytes_taken_ = 0;
  // A batch ends when its first message is durable, or else a steady flow would never be acknowledged.
  const bool is_batch_over = connection_.first_unacked && taken_ - pending > *connection_.first_unacked;
  if (connection_.first_unacked && pending == 0) return;
  const bool has_room = !is_batch_over && pending < max_pending_messages && bytes_taken_ < max_pending_bytes;
  // What is read during a write would be acknowledged by the rest of that write.
  const bool may_read = has_room && !(connection_.is_writing && connection_.is_accepted);
  const bool is_buffered = may_read && has_decrypted_bytes(client_.get());
  const auto events = static_cast<short>((may_read ? POLLIN : 0) | (connection_.is_writing ? POLLOUT : 0));
  std::array<pollfd, 2> waits{
      {{mosquitto_socket(client_.get()), events, 0}, {receipts_->descriptor(), POLLIN, 0}}};
  const Time before = std::chrono::steady_clock::now();
  poll(waits.data(), waits.size(), is_buffered ? 0 : longest_poll_ms);
  const Time now = std::chrono::steady_clock::now();
  if (pending == 0) connection_.backlog.note_idle(now - before);
  if (waits[1].revents != 0) receipts_->rearm();

  const bool is_readable = is_buffered || (waits[0].revents & POLLIN) != 0;
  if (is_readable || !has_room) connection_.heard = now;
  // Reading also drives the handshake of TLS.
  if (may_read && (is_buffered || waits[0].revents != 0)) check(mosquitto_loop_read(client_.get(), 1));
  // The library does not notice when a handshake's connection has failed.
  const bool is_broken = (waits[0].revents & (POLLERR | POLLHUP | POLLNVAL)) != 0;
  if (is_broken && (!may_read || !connection_.is_accepted)) fail({"the connection was refused or lost"});
  if (connection_.first_unacked) connection_.is_writing = false;
}

void MqttClient::keep_alive() {
  if (!connection_.problem.text.empty()) return;
  const Time now = std::chrono::steady_clock::now();
  const std::chrono::seconds patience(connection_.is_accepted ? keep_alive_s : 10);
  if (now - connection_.heard > patience)
    return fail({"no answer in " + std::to_string(patience.count()) + " s"});
  if (connection_.is_accepted && !connection_.is_writing && now - connection_.pinged >= between_pings) {
    connection_.pinged = now;
    if (!send_ping(client_.get())) return fail({"the connection was lost"});
  }
  if (connection_.is_subscribed && now - connection_.ticked >= 1s) {
    connection_.ticked = now;
    handlers_.tick();
  }
}

// What does not become durable soon stays unacknowledged, and so with the broker.
void MqttClient::disconnect() {
  const Time deadline = std::chrono::steady_clock::now() + 1s;
  while (connection_.first_unacked && not_yet_durable() > 0) {
    if (std::chrono::steady_clock::now() > deadline) return;
    await_receipt();
  }
  mosquitto_disconnect(client_.get());
  mosquitto_loop_write(client_.get(), 1);
}

void MqttClient::await_receipt() {
  pollfd wait{receipts_->descriptor(), POLLIN, 0};
  if (poll(&wait, 1, longest_poll_ms) > 0) receipts_->rearm();
}

void MqttClient::check(int outcome) {
  if (outcome == MOSQ_ERR_SUCCESS) return;
  if (outcome == MOSQ_ERR_ERRNO) return fail(system_problem(errno));
  // A name cannot be looked up without a descriptor either.
  if (outcome == MOSQ_ERR_EAI) {
    const int spare = dup(receipts_->descriptor());
    if (spare < 0) return fail(system_problem(errno));
    close(spare);
  }
  constexpr std::array our_outcomes{MOSQ_ERR_NOMEM, MOSQ_ERR_INVAL, MOSQ_ERR_MALFORMED_UTF8, MOSQ_ERR_TLS};
  fail({mosquitto_strerror(outcome), std::ranges::count(our_outcomes, outcome) > 0});
}

void MqttClient::fail(Problem problem) {
  if (connection_.problem.text.empty()) connection_.problem = std::move(problem);
}

void MqttClient::publish(const std::string& topic, std::string_view body) {
  mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(body.size()), body.data(), 0,
                    false);
}

}  // namespace mife
