#include "daemon/outputs/outputs.h"

#include <algorithm>

#include "daemon/base/throttled_log.h"

namespace mife {

Outputs::Outputs(Registry& registry, OutputServices services)
    : registry_(registry), services_(std::move(services)) {
  registry_.watch([this](const std::string& stream) {
    for (const auto& [name, output] : running_) output->follow(stream);
  });
}

void Outputs::follow() {
  const std::vector<OutputSettings>& wanted = registry_.settings().outputs;
  for (const auto& [name, output] : running_) {
    if (is_ending_ || std::ranges::count(wanted, output->settings()) == 0) output->stop();
  }
  // One that has changed waits until its old self has gone, and takes its positions over.
  for (const OutputSettings& settings : wanted) {
    if (!is_ending_ && !running_.contains(settings.name))
      attempt("starting output " + settings.name, [&] { start(settings); });
  }
  for (const auto& [name, output] : running_) output->follow_all();
}

void Outputs::stop_all() {
  is_ending_ = true;
  follow();
}

bool Outputs::is_delivering() const {
  return std::ranges::any_of(running_, [](const auto& entry) { return entry.second->is_delivering(); });
}

void Outputs::start(const OutputSettings& settings) {
  const auto output = std::make_shared<Output>(settings, registry_, services_);
  output->start([this, name = settings.name] {
    running_.erase(name);
    follow();
  });
  running_[settings.name] = output;
}

}  // namespace mife
