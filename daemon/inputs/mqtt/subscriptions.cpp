#include "daemon/inputs/mqtt/subscriptions.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/base/throttled_log.h"
#include "daemon/inputs/mqtt/mqtt_source.h"
#include "daemon/store/file_format.h"
#include "proto/refusal.h"

namespace mife {

Subscriptions::Subscriptions(Registry& registry, Threads threads, std::string place)
    : settings_(registry.settings()),
      registry_(registry),
      threads_(std::move(threads)),
      place_(std::move(place)) {}

Subscriptions::~Subscriptions() = default;

std::vector<std::string> Subscriptions::follow() {
  const auto is_wanted = [this](const MqttSettings& source) {
    return !is_ending_ && std::ranges::count(settings_.mqtt, source) > 0 && is_served(source.stream);
  };
  for (auto running = running_.begin(); running != running_.end(); ++running) {
    if (!running->is_stopping && !is_wanted(running->settings)) stop(running);
  }
  std::vector<std::string> problems;
  for (const MqttSettings& source : settings_.mqtt) {
    // One that has changed waits until its old self has gone, which has the same name at the broker.
    const auto has_its_name = [&](const Running& running) { return running.settings.name == source.name; };
    try {
      if (is_wanted(source) && std::ranges::none_of(running_, has_its_name)) start(source);
    } catch (const std::runtime_error& error) {
      problems.push_back(fmt::format("mqtt {}: {}", source.name, error.what()));
    }
  }
  return problems;
}

void Subscriptions::stop_all() {
  is_ending_ = true;
  follow();
}

bool Subscriptions::is_served(const std::string& stream) const {
  const std::vector<std::string> no_tags;
  try {
    return registry_.locate(stream, &no_tags).kind == Place::Kind::here &&
           registry_.failure_of(stream).empty();
  } catch (const ProtocolError& refused) {
    warn_throttled(refused.what());
    return false;
  }
}

void Subscriptions::start(const MqttSettings& settings) {
  MqttSettings named = settings;
  if (named.client_id.empty()) named.client_id = fmt::format("mife{:08x}", checksum(place_ + named.name));
  running_.push_back({settings, std::make_unique<MqttSource>(named, registry_, threads_.network)});
}

void Subscriptions::stop(std::list<Running>::iterator running) {
  running->is_stopping = true;
  running->source->request_stop();
  threads_.bulk_disk([this, running] {
    running->source->join();
    // This comes after all that the source has posted.
    threads_.network([this, running] {
      running->source->leave(
          std::ranges::count(settings_.mqtt, running->settings.name, &MqttSettings::name) == 0);
      running_.erase(running);
      for (const std::string& problem : follow()) warn_throttled(problem);
    });
  });
}

}  // namespace mife
