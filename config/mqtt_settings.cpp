#include "config/mqtt_settings.h"

#include <fmt/core.h>

#include <array>

#include "config/access.h"
#include "config/entry.h"
#include "config/values.h"
#include "proto/names.h"

namespace mife {
namespace {

void apply_format(const std::string& name, MqttSettings& source) {
  parse_choice(name, {"json", "kepware", "neuron", "number", "sparkplug"});
  if (name == "json") source.fields = {.prefix = {"topic"}};
  if (name == "kepware")
    source.fields = {.values = "values", .tag = "id", .value = "v", .quality = "q", .time = "t"};
  if (name == "neuron") source.fields = {.values = "values", .errors = "errors", .prefix = {"node", "group"}};
  if (name == "number") source.format = MqttSettings::Format::number;
  if (name == "sparkplug") source.format = MqttSettings::Format::sparkplug;
}

void read_fields(const Entry& section, JsonFields& fields) {
  const auto into = [](std::string& field) { return [&field](const Entry& e) { field = e.text(); }; };
  section.read({
      {"values", into(fields.values)},
      {"errors", into(fields.errors)},
      {"message_time", into(fields.message_time)},
      {"tag", into(fields.tag)},
      {"value", into(fields.value)},
      {"quality", into(fields.quality)},
      {"time", into(fields.time)},
      {"prefix", [&](const Entry& e) { fields.prefix = e.texts(Entry::Empty::allowed); }},
      {"time_unit", [&](const Entry& e) { fields.time_unit_ns = parse_time_unit(e.text()); }},
  });
}

std::vector<std::string> read_topics(const Entry& entry) {
  std::vector<std::string> topics = entry.texts();
  for (const std::string& topic : topics) {
    for (std::size_t at = topic.find_first_of("+#"); at != std::string::npos;
         at = topic.find_first_of("+#", at + 1)) {
      const bool ends_level = at + 1 == topic.size() || (topic[at] == '+' && topic[at + 1] == '/');
      if (!ends_level || (at > 0 && topic[at - 1] != '/'))
        entry.fail("in a topic, + must be a whole level, and # the whole last one");
    }
  }
  return topics;
}

MqttSettings read_source(const Entry& section) {
  MqttSettings source{.name = section.key()};
  bool has_format = false;
  section.read({
      {"broker", [&](const Entry& e) { source.broker = parse_address(e.text()); }},
      {"topics", [&](const Entry& e) { source.topics = read_topics(e); }},
      {"stream", [&](const Entry& e) { source.stream = parse_stream_name(e.text()); }},
      {"format",
       [&](const Entry& e) {
         apply_format(e.text(), source);
         has_format = true;
       }},
      {"fields", [&](const Entry& e) { read_fields(e, source.fields); }},
      {"client_id", [&](const Entry& e) { source.client_id = e.text(); }},
      {"username", [&](const Entry& e) { source.username = e.text(); }},
      {"password_file", [&](const Entry& e) { source.password = e.secret(); }},
      {"tls", [&](const Entry& e) { source.tls = read_client_tls(e); }},
      {"rebirth", [&](const Entry& e) { source.rebirth = parse_switch(e.text()); }},
  });
  if (source.stream.empty()) source.stream = source.name;
  if (source.topics.empty() && source.format == MqttSettings::Format::sparkplug)
    source.topics = {"spBv1.0/#"};
  if (!has_format || source.topics.empty()) section.fail("needs a format and topics");
  return source;
}

}  // namespace

std::vector<MqttSettings> read_mqtt(const Entry& section) {
  std::vector<MqttSettings> sources;
  for (const Entry& entry : section.entries()) {
    if (!is_stream_name(entry.key())) entry.fail(fmt::format("a source's name must be {}", stream_name_rule));
    sources.push_back(read_source(entry));
  }
  return sources;
}

}  // namespace mife
