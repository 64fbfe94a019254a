#include "daemon/inputs/mqtt/subscriptions.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/inputs/mqtt/mqtt_source.h"
#include "daemon/base/throttled_log.h"
#include "daemon/store/file_format.h"
#include "daemon/base/clock.h"

namespace mife {

Subscriptions::Subscriptions(const Settings& settings, Registry& registry, Threads threads, std::string place,
                             IsServed is_served)
    : settings_(settings),
      registry_(registry),
      threads_(std::move(threads)),
      place_(std::move(place)),
      is_served_(std::move(is_served)) {}

Subscriptions::~Subscriptions() = default;

std::vector<std::string> Subscriptions::follow() {
  const auto is_wanted = [this](const MqttSettings& source) {
    return !is_ending_ && std::ranges::count(settings_.mqtt, source) > 0 && is_served_(source.stream);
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

void Subscriptions::start(const MqttSettings& settings) {
  MqttSettings named = settings;
  if (named.client_id.empty()) named.client_id = fmt::format("mife{:08x}", checksum(place_ + named.name));
  Stream& stream = registry_.open(settings.stream, {});
  try {
    stream.catalogue().claim(StreamDefinition::Input::readings);
    running_.push_back({settings, std::make_unique<MqttSource>(named, stream, threads_.network)});
  } catch (const std::runtime_error&) {
    registry_.release(stream);
    throw;
  }
}

void Subscriptions::stop(std::list<Running>::iterator running) {
  running->is_stopping = true;
  running->source->request_stop();
  threads_.bulk_disk([this, running] {
    running->source->join();
    // This comes after all that the source has posted.
    threads_.network([this, running] {
      Stream& stream = running->source->stream();
      const std::string name = running->settings.name;
      stream.remove_link(name);
      if (std::ranges::count(settings_.mqtt, name, &MqttSettings::name) == 0)
        stream.submit({SourceGone{name, now_ns()}});
      running_.erase(running);
      registry_.release(stream);
      for (const std::string& problem : follow()) warn_throttled(problem);
    });
  });
}

}  // namespace mife
