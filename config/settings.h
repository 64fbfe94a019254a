#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/access.h"
#include "config/cluster_settings.h"
#include "config/machine.h"
#include "config/mqtt_settings.h"
#include "config/output_settings.h"
#include "core/assembly/assembly_settings.h"
#include "core/buffer/buffer_settings.h"
#include "core/projection/stream_definition.h"
#include "core/rows/tag_pattern.h"
#include "proto/address.h"

namespace mife {

inline constexpr std::size_t max_threads = 1024;

struct ListenSettings {
  Address ingest{.port = default_ingest_port};
  Address publish{.port = default_publish_port};
  Address http{.port = default_http_port};

  const Address& of(Port port) const {
    return port == Port::ingest ? ingest : port == Port::publish ? publish : http;
  }
  bool operator==(const ListenSettings&) const = default;
};

struct StreamSettings {
  ModelSettings model;
  std::shared_ptr<const SavedModel> saved_model;
  std::vector<std::string> tags;  // Names and patterns. Empty: all.
  std::vector<Renaming> rename;   // Applied to names as they come, before all else.
  std::optional<std::string> label;
  std::vector<std::string> counters;
  AssemblySettings assembly;
  std::size_t recent_bytes = std::size_t{4} << 20U;
  std::size_t keep_bytes = std::size_t{1} << 30U;
  std::chrono::nanoseconds keep_for = std::chrono::days(7);
  std::size_t journal_bytes = std::size_t{64} << 20U;

  // Its tags are those that the settings name, and those offered that they choose.
  StreamDefinition definition(const std::vector<std::string>& offered) const;
};

struct Settings {
  ListenSettings listen;
  std::filesystem::path state_dir = default_state_dir();
  bool journal = true;
  std::size_t threads = available_cores();
  std::size_t memory_budget = default_memory_budget();
  std::chrono::nanoseconds stuck_after = std::chrono::minutes(2);
  BufferSettings buffer;
  std::vector<MqttSettings> mqtt;
  std::vector<OutputSettings> outputs;
  Access access;
  std::optional<ClusterSettings> cluster;
  StreamSettings defaults;
  std::map<std::string, StreamSettings> streams;

  const StreamSettings& of_stream(const std::string& name) const {
    const auto found = streams.find(name);
    return found != streams.end() ? found->second : defaults;
  }
};

// Its text is "FILE:LINE: KEY: what is wrong, and the rule".
struct SettingsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Why it is not safe to listen as these settings say. Nothing if it is.
std::optional<std::string> exposure_of(const Settings& settings);

// Puts back in `wanted` what a running daemon cannot change, and names it.
std::vector<std::string> keep_what_needs_a_restart(const Settings& running, Settings& wanted);

Settings load_settings(const std::filesystem::path& file);
Settings parse_settings(const std::string& yaml, const std::string& file_name);

}  // namespace mife
