#include "config/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "config/entry.h"
#include "config/model_file.h"
#include "config/model_options.h"
#include "config/values.h"
#include "config/whole_file.h"
#include "core/rows/tag_pattern.h"
#include "proto/names.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_file_bytes = std::size_t{4} << 20U;
constexpr std::size_t kibibyte = 1024;

void read_listen(const Entry& section, ListenSettings& listen) {
  section.read({
      {"ingest", [&](const Entry& e) { listen.ingest = parse_address(e.text()); }},
      {"publish", [&](const Entry& e) { listen.publish = parse_address(e.text()); }},
      {"http", [&](const Entry& e) { listen.http = parse_address(e.text()); }},
  });
  const auto clash = [](const Address& a, const Address& b) { return a.port != 0 && a.text() == b.text(); };
  if (clash(listen.ingest, listen.publish) || clash(listen.ingest, listen.http) ||
      clash(listen.publish, listen.http)) {
    section.fail("ingest, publish and http must each have a port of their own");
  }
}

void read_buffer(const Entry& section, BufferSettings& buffer) {
  section.read({
      {"level_size", [&](const Entry& e) { buffer.level_bytes = parse_bytes(e.text(), kibibyte); }},
      {"max_levels",
       [&](const Entry& e) { buffer.max_levels = parse_count(e.text(), 1, max_buffer_levels); }},
      {"rate_threshold", [&](const Entry& e) { buffer.threshold_bytes_per_s = parse_bytes_per_s(e.text()); }},
      {"sustain", [&](const Entry& e) { buffer.sustain = parse_duration(e.text(), 0ms); }},
  });
}

// The stream's own keys, which are read afterwards, may still contradict it.
void read_saved_model(const Entry& entry, StreamSettings& stream) {
  stream.saved_model = std::make_shared<const SavedModel>(load_model(entry.path()));
  stream.model.method = stream.saved_model->method;
  stream.model.components = {};
  stream.counters = stream.saved_model->counters;
}

std::vector<Renaming> read_renamings(const Entry& section) {
  std::vector<Renaming> rules;
  for (const Entry& entry : section.entries()) {
    if (!entry.is_text() || entry.text().empty()) entry.fail("must be the tag's new name");
    const Renaming& rule = rules.emplace_back(entry.key(), entry.text());
    if (std::ranges::count(rule.to, '*') > std::ranges::count(rule.from, '*'))
      entry.fail("the new name has more * than the pattern");
    if (rule.to.size() > max_name_bytes) entry.fail("the new name is too long");
  }
  return rules;
}

void read_alarms(const Entry& section, AlarmSettings& alarms) {
  alarms.is_on = !section.is_text() || parse_switch(section.text());
  if (section.is_text()) return;
  section.read({
      {"sensitivity", [&](const Entry& e) { alarms.sensitivity = parse_sensitivity(e.text()); }},
      {"ignore", [&](const Entry& e) { alarms.ignore = e.texts(Entry::Empty::allowed); }},
      {"learn_modes", [&](const Entry& e) { alarms.learns_modes = parse_switch(e.text()); }},
  });
}

void read_stream(const Entry& section, StreamSettings& stream) {
  std::vector<Entry::Rule> rules{{"model", [&](const Entry& e) { read_saved_model(e, stream); }}};
  for (const ModelOption& option : model_options()) {
    rules.push_back({option.key, [&](const Entry& e) { option.set(stream.model, e.text()); }});
  }
  rules.push_back({"alarms", [&](const Entry& e) { read_alarms(e, stream.model.alarms); }});
  rules.push_back({"tags", [&](const Entry& e) { stream.tags = e.texts(); }});
  rules.push_back({"rename", [&](const Entry& e) { stream.rename = read_renamings(e); }});
  rules.push_back({"label", [&](const Entry& e) { stream.label = e.text(); }});
  rules.push_back({"counters", [&](const Entry& e) { stream.counters = e.texts(); }});
  rules.push_back({"period", [&](const Entry& e) { stream.assembly.period = parse_period(e.text()); }});
  rules.push_back({"wait", [&](const Entry& e) { stream.assembly.wait = parse_duration(e.text(), 0ms); }});
  rules.push_back(
      {"max_ahead", [&](const Entry& e) { stream.assembly.max_ahead = parse_duration(e.text(), 0ms); }});
  rules.push_back({"source_timeout",
                   [&](const Entry& e) { stream.assembly.source_timeout = parse_duration(e.text(), 1ms); }});
  rules.push_back(
      {"max_fill", [&](const Entry& e) { stream.assembly.max_fill = parse_count(e.text(), 0, 100'000); }});
  rules.push_back({"recent", [&](const Entry& e) { stream.recent_bytes = parse_bytes(e.text(), kibibyte); }});
  rules.push_back(
      {"keep", [&](const Entry& e) { stream.keep_bytes = parse_bytes(e.text(), 64 * kibibyte); }});
  rules.push_back({"keep_for", [&](const Entry& e) { stream.keep_for = parse_duration(e.text(), 1s); }});
  rules.push_back(
      {"checkpoint_after", [&](const Entry& e) { stream.journal_bytes = parse_bytes(e.text(), kibibyte); }});
  section.read(rules);
  try {
    if (stream.saved_model) stream.saved_model->for_stream(stream.definition({}));
  } catch (const ModelRefused& refused) {
    section.fail(refused.what());
  }
}

void read_streams(const Entry& section, Settings& settings) {
  for (const Entry& stream : section.entries()) {
    if (!is_stream_name(stream.key()))
      stream.fail(fmt::format("a stream's name must be {}", stream_name_rule));
    read_stream(stream, settings.streams[stream.key()] = settings.defaults);
  }
}

std::filesystem::path read_directory(const Entry& entry) {
  if (entry.text().empty()) throw BadValue("the path of a directory");
  return entry.path();
}

YAML::Node only_document(const std::string& yaml, const std::string& file_name) {
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(yaml);
    if (documents.size() > 1)
      throw YAML::Exception(documents[1].Mark(), "a second document. Remove the '---'");
    return documents.empty() ? YAML::Node() : documents[0];
  } catch (const YAML::Exception& error) {
    throw SettingsError(fmt::format("{}:{}: not valid YAML: {}", file_name, error.mark.line + 1, error.msg));
  }
}

}  // namespace

StreamDefinition StreamSettings::definition(const std::vector<std::string>& offered) const {
  StreamDefinition definition{
      .label = label, .counters = counters, .settings = model, .assembly = assembly, .model = saved_model};
  std::unordered_set<std::string> taken;
  const auto take = [&](const std::string& tag) {
    if (taken.insert(tag).second) definition.columns.push_back(tag);
  };
  for (const std::string& tag : tags) {
    if (!is_pattern(tag)) take(tag);
  }
  if (saved_model) std::ranges::for_each(saved_model->needed_tags(), take);
  for (const std::string& tag : offered) {
    if (tags.empty() || matches_any(tags, tag)) take(tag);
  }
  if (label) take(*label);
  return definition;
}

Settings parse_settings(const std::string& yaml, const std::string& file_name) {
  Settings settings;
  std::optional<Entry> listen;
  Entry(file_name, only_document(yaml, file_name))
      .read({
          {"listen", [&](const Entry& e) { read_listen(listen.emplace(e), settings.listen); }},
          {"tls", [&](const Entry& e) { read_tls(e, settings.access); }},
          {"tokens", [&](const Entry& e) { read_tokens(e, settings.access); }},
          {"trusted_network",
           [&](const Entry& e) { settings.access.trusts_network = parse_switch(e.text()); }},
          {"state_dir", [&](const Entry& e) { settings.state_dir = read_directory(e); }},
          {"journal", [&](const Entry& e) { settings.journal = parse_switch(e.text()); }},
          {"threads", [&](const Entry& e) { settings.threads = parse_count(e.text(), 1, max_threads); }},
          {"memory_budget",
           [&](const Entry& e) { settings.memory_budget = parse_bytes(e.text(), kibibyte * kibibyte); }},
          {"stuck_after", [&](const Entry& e) { settings.stuck_after = parse_duration(e.text(), 1ms); }},
          {"buffer", [&](const Entry& e) { read_buffer(e, settings.buffer); }},
          {"cluster", [&](const Entry& e) { read_cluster(e, settings); }},
          {"mqtt", [&](const Entry& e) { settings.mqtt = read_mqtt(e); }},
          {"outputs", [&](const Entry& e) { read_outputs(e, settings); }},
          {"defaults", [&](const Entry& e) { read_stream(e, settings.defaults); }},
          {"streams", [&](const Entry& e) { read_streams(e, settings); }},
      });
  if (const auto exposure = exposure_of(settings); exposure && listen) listen->fail(*exposure);
  return settings;
}

std::optional<std::string> exposure_of(const Settings& settings) {
  for (const Port port : {Port::ingest, Port::publish, Port::http}) {
    const Address& address = settings.listen.of(port);
    if (address.is_loopback() || settings.access.is_secure(port) || settings.access.trusts_network) continue;
    return fmt::format(
        "{} on {} can be reached from other machines, so it needs tls, and tokens or tls.client_ca. "
        "If all who can reach it may read and change everything, set trusted_network: true",
        port_names.at(static_cast<std::size_t>(port)), address.text());
  }
  return std::nullopt;
}

std::vector<std::string> keep_what_needs_a_restart(const Settings& running, Settings& wanted) {
  std::vector<std::string> keys;
  const auto keep = [&](const char* key, auto Settings::* field) {
    if (std::exchange(wanted.*field, running.*field) != running.*field) keys.emplace_back(key);
  };
  keep("listen", &Settings::listen);
  keep("state_dir", &Settings::state_dir);
  keep("journal", &Settings::journal);
  keep("threads", &Settings::threads);
  keep("buffer", &Settings::buffer);
  keep("cluster", &Settings::cluster);
  return keys;
}

Settings load_settings(const std::filesystem::path& file) {
  try {
    return parse_settings(read_whole_file(file, max_file_bytes), file.string());
  } catch (const FileError& problem) {
    throw SettingsError(problem.what());
  }
}

}  // namespace mife
