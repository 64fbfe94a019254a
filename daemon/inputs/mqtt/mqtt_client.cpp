#include "daemon/inputs/mqtt/mqtt_client.h"

#include <mosquitto.h>
#include <openssl/x509.h>

#include <algorithm>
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

mosquitto* new_client(const MqttSettings& settings, void* owner) {
  static const int initialised = mosquitto_lib_init();
  // The broker keeps a lasting session's messages while we are away. Sparkplug asks hosts for a clean one.
  const bool clean_session = settings.format == MqttSettings::Format::sparkplug;
  mosquitto* client = initialised == MOSQ_ERR_SUCCESS
                          ? mosquitto_new(settings.client_id.c_str(), clean_session, owner)
                          : nullptr;
  if (client == nullptr) throw std::runtime_error("cannot create the MQTT client of " + settings.name);
  return client;
}

void use_tls(mosquitto* client, const TlsFiles& files) {
  const auto or_null = [](const std::filesystem::path& path) {
    return path.empty() ? nullptr : path.c_str();
  };
  // The library takes a certificate only together with some authority.
  const char* system_folder = files.ca.empty() ? X509_get_default_cert_dir() : nullptr;
  if (mosquitto_tls_set(client, or_null(files.ca), system_folder, or_null(files.certificate),
                        or_null(files.key), nullptr) != MOSQ_ERR_SUCCESS)
    throw std::runtime_error("the TLS files of an MQTT subscription cannot be read");
}

// A lasting session also keeps the subscriptions of earlier settings.
bool is_wanted(const MqttSettings& settings, const char* topic) {
  return std::ranges::any_of(settings.topics, [topic](const std::string& filter) {
    const std::size_t start = filter.starts_with("$share/") ? filter.find('/', filter.find('/') + 1) + 1 : 0;
    bool matches = false;
    mosquitto_topic_matches_sub(&filter[start], topic, &matches);
    return matches;
  });
}

std::string describe(int outcome) {
  return outcome == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(outcome);
}

}  // namespace

MqttClient::MqttClient(MqttSettings settings, Handlers handlers)
    : settings_(std::move(settings)),
      handlers_(std::move(handlers)),
      client_(new_client(settings_, this), mosquitto_destroy) {
  if (!settings_.username.empty()) {
    mosquitto_username_pw_set(client_.get(), settings_.username.c_str(),
                              settings_.password.empty() ? nullptr : settings_.password.c_str());
  }
  if (settings_.tls) use_tls(client_.get(), *settings_.tls);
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
        if (level == MOSQ_LOG_ERR && self.refusal_.empty()) self.refusal_ = text;
      });
  mosquitto_connect_callback_set(client_.get(), [](mosquitto* client, void* owner, int answer) {
    auto& self = *static_cast<MqttClient*>(owner);
    if (answer != 0) self.refusal_ = mosquitto_connack_string(answer);
    std::vector<char*> topics;
    topics.reserve(self.settings_.topics.size());
    for (std::string& topic : self.settings_.topics) topics.push_back(topic.data());
    if (answer == 0)
      mosquitto_subscribe_multiple(client, nullptr, static_cast<int>(topics.size()), topics.data(),
                                   at_least_once, 0, nullptr);
  });
  mosquitto_subscribe_callback_set(
      client_.get(), [](mosquitto*, void* owner, int, int count, const int* granted) {
        auto& self = *static_cast<MqttClient*>(owner);
        self.is_subscribed_ = std::count(granted, granted + count, refused_subscription) == 0;
        if (self.is_subscribed_) {
          self.handlers_.connection("");
        } else {
          self.refusal_ = "the broker refuses the subscription";
        }
      });
  mosquitto_message_callback_set(
      client_.get(), [](mosquitto*, void* owner, const mosquitto_message* message) {
        const std::string_view body(static_cast<const char*>(message->payload), message->payloadlen);
        const auto& self = *static_cast<MqttClient*>(owner);
        if (is_wanted(self.settings_, message->topic)) self.handlers_.message(message->topic, body);
      });
}

void MqttClient::run(const std::stop_token& stop) {
  constexpr auto first_pause = 100ms;
  std::mutex mutex;
  std::condition_variable_any never;
  for (auto pause = first_pause; !stop.stop_requested();
       pause = std::min<std::chrono::milliseconds>(2 * pause, 10s)) {
    const auto start = std::chrono::steady_clock::now();
    const std::string problem = stay_connected(stop);
    if (stop.stop_requested()) break;
    handlers_.connection(problem);
    // A connection that is thrown off at once, as by a twin with the same id, is no success.
    if (is_subscribed_ && std::chrono::steady_clock::now() - start > 1s) pause = first_pause;
    std::unique_lock lock(mutex);
    never.wait_for(lock, stop, pause, [] { return false; });
  }
  mosquitto_disconnect(client_.get());
}

std::string MqttClient::stay_connected(const std::stop_token& stop) {
  constexpr int poll_ms = 250;
  is_subscribed_ = false;
  refusal_.clear();
  int outcome = mosquitto_connect_async(client_.get(), settings_.broker.host.c_str(), settings_.broker.port,
                                        keep_alive_s);
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (outcome == MOSQ_ERR_SUCCESS && refusal_.empty() && !stop.stop_requested()) {
    if (!is_subscribed_ && std::chrono::steady_clock::now() > deadline) return "no answer in 10 s";
    outcome = mosquitto_loop(client_.get(), poll_ms, 1);
  }
  return refusal_.empty() ? describe(outcome) : refusal_;
}

void MqttClient::publish(const std::string& topic, std::string_view body) {
  mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(body.size()), body.data(), 0,
                    false);
}

}  // namespace mife
