#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/address.h"
#include "proto/tls.h"

namespace mife {

// Where things stand in a JSON message. Each is a key, or keys joined by dots; empty means "not there".
struct JsonFields {
  std::string values;  // A list of readings, or an object of tags and values. Empty: the message itself.
  std::string errors;  // An object whose keys are the tags that are missing.
  std::string message_time = "timestamp";
  std::vector<std::string> prefix;  // Their texts go before each tag's name. "topic" is the topic.

  // Within one reading.
  std::string tag;
  std::string value = "value";
  std::string quality;
  std::string time;
  std::int64_t time_unit_ns = 1'000'000;

  bool operator==(const JsonFields&) const = default;
};

struct MqttSettings {
  enum class Format : std::uint8_t { json, number, sparkplug };

  std::string name;
  Address broker{.port = 1883};
  std::vector<std::string> topics;
  std::string stream;
  Format format = Format::json;
  JsonFields fields;
  std::string client_id;  // Empty: one that stays the same for this machine, state_dir and name.
  std::string username;
  std::string password;
  std::optional<TlsFiles> tls;
  bool rebirth = true;

  bool operator==(const MqttSettings&) const = default;
};

class Entry;
std::vector<MqttSettings> read_mqtt(const Entry& section);

}  // namespace mife
