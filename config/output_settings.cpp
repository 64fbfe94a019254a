#include "config/output_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <map>

#include "config/entry.h"
#include "config/settings.h"
#include "config/values.h"
#include "proto/names.h"

namespace mife {
namespace {

constexpr std::array<std::string_view, 3> output_types{"mqtt", "influx", "webhook"};

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

bool is_control(unsigned char c) {
  return c < ' ' || c == 0x7f;
}

class OutputReader {
 public:
  explicit OutputReader(const Entry& section) : section_(section), output_{.name = section.key()} {}

  OutputSettings read(const Settings& settings) {
    section_.read(rules());
    if (!has("type")) section_.fail("needs a type: mqtt, influx or webhook");
    refuse_keys_of_other_types();
    if (output_.type != Type::mqtt) complete_url();
    if (output_.type == Type::influx) complete_write_target();
    if (has("password_file") && !has("username"))
      section_.fail("has a password_file, so it needs a username");
    if (has("token_file") && has("username")) section_.fail("takes a token_file or a username, not both");
    if (has("client_id") && settings.cluster)
      section_.fail(
          "cannot have a client_id in a cluster, whose daemons would throw each other off the broker");
    const bool has_secret = has("password_file") || has("token_file") || has("url_file");
    if (has_secret && !output_.tls && !output_.peer.is_loopback() && !settings.access.trusts_network) {
      section_.fail(fmt::format(
          "its secret would go to another machine in the clear. Use {}, or set trusted_network: true",
          output_.type == Type::mqtt ? "tls" : "https"));
    }
    return output_;
  }

 private:
  using Type = OutputSettings::Type;

  std::vector<Entry::Rule> rules() {
    using namespace std::chrono_literals;
    const auto into = [](std::string& text) { return [&text](const Entry& e) { text = e.text(); }; };
    return {
        {"type", [&](const Entry& e) { read_type(e); }},
        {"streams", [&](const Entry& e) { output_.streams = e.texts(); }},
        {"send", [&](const Entry& e) { read_send(e); }},
        {"start",
         [&](const Entry& e) {
           output_.start = static_cast<OutputSettings::Start>(parse_choice(e.text(), {"now", "oldest"}));
         }},
        {"timeout", [&](const Entry& e) { output_.timeout = parse_duration(e.text(), 10ms); }},
        {"give_up_after", [&](const Entry& e) { output_.give_up_after = parse_duration(e.text(), 0ms); }},
        {"broker", [&](const Entry& e) { output_.peer = parse_address(e.text()); }},
        {"topic", [&](const Entry& e) { read_topic(e); }},
        {"client_id", into(output_.client_id)},
        {"protocol",
         [&](const Entry& e) { output_.uses_mqtt_5 = parse_choice(e.text(), {"5", "3.1.1"}) == 0; }},
        {"url", [&](const Entry& e) { read_url(e, e.text()); }},
        {"url_file", [&](const Entry& e) { read_url(e, e.secret()); }},
        {"database", into(database_)},
        {"retention_policy", into(retention_policy_)},
        {"org", into(org_)},
        {"bucket", into(bucket_)},
        {"measurement", [&](const Entry& e) { output_.measurement = parse_stream_name(e.text()); }},
        {"username", into(output_.username)},
        {"password_file", [&](const Entry& e) { output_.password = e.secret(); }},
        {"token_file", [&](const Entry& e) { output_.token = e.secret(); }},
        {"tls", [&](const Entry& e) { output_.tls = read_client_tls(e); }},
    };
  }

  bool has(const std::string& key) const {
    return std::ranges::count(section_.entries(), key, &Entry::key) > 0;
  }

  void refuse_keys_of_other_types() const {
    using enum Type;
    static const std::map<std::string, std::vector<Type>> types_of{
        {"broker", {mqtt}},      {"topic", {mqtt}},          {"client_id", {mqtt}},
        {"protocol", {mqtt}},    {"url", {influx, webhook}}, {"token_file", {influx, webhook}},
        {"url_file", {webhook}}, {"database", {influx}},     {"org", {influx}},
        {"bucket", {influx}},    {"measurement", {influx}},  {"retention_policy", {influx}}};
    for (const Entry& entry : section_.entries()) {
      const auto types = types_of.find(entry.key());
      if (types != types_of.end() && std::ranges::count(types->second, output_.type) == 0)
        entry.fail(
            fmt::format("is not for the type {}", output_types.at(static_cast<std::size_t>(output_.type))));
    }
  }

  void read_type(const Entry& entry) {
    output_.type = static_cast<Type>(parse_choice(entry.text(), output_types));
    if (output_.type == Type::webhook) output_.send = {.vectors = false, .scores = false};
  }

  void read_send(const Entry& entry) {
    const std::vector<std::string> kinds = entry.texts();
    const auto lists = [&](const char* kind) { return std::ranges::count(kinds, kind) > 0; };
    if (std::ranges::count_if(std::array{"vectors", "scores", "alarms"}, lists) != std::ssize(kinds))
      entry.fail("must list some of vectors, scores and alarms");
    output_.send = {lists("vectors"), lists("scores"), lists("alarms")};
    if (output_.type == Type::webhook && (output_.send.vectors || output_.send.scores))
      entry.fail("a webhook takes only alarms");
  }

  void read_topic(const Entry& entry) {
    output_.topic = entry.text();
    const std::string topic = output_.topic_of("stream", "kind");
    if (topic.empty() || topic.size() > 1024 || topic.starts_with('$') ||
        topic.find_first_of("+#{}") != std::string::npos || std::ranges::any_of(topic, is_control))
      throw BadValue("a topic such as \"mife/{stream}/{kind}\", with no +, #, other braces or leading $");
  }

  // A refusal must not quote it, as it may hold a secret.
  void read_url(const Entry& entry, const std::string& text) {
    const auto url = boost::urls::parse_uri(text);
    is_https_ = url && url->scheme_id() == boost::urls::scheme::https;
    if (!url || (!is_https_ && url->scheme_id() != boost::urls::scheme::http) ||
        url->encoded_host().empty() || (url->has_port() && url->port_number() == 0) || url->has_fragment())
      entry.fail("must be a URL such as https://HOST:PORT/PATH, with %20 for a space and the like");
    if (url->has_userinfo()) entry.fail("must not hold credentials. Use username and password_file");
    if (output_.type == Type::influx && url->has_query())
      entry.fail(
          "must be the server's URL, with no query. The database and credentials have keys of their own");
    const std::uint16_t usual_port = is_https_ ? 443 : 80;
    output_.peer = {url->host_address(), url->has_port() ? url->port_number() : usual_port};
    if (std::ranges::any_of(output_.peer.host, is_control)) entry.fail("has a control character in its host");
    const auto target = url->encoded_target();
    output_.target = std::string(url->encoded_path().empty() ? "/" : "").append(target.data(), target.size());
  }

  void complete_url() {
    if (has("url") == has("url_file"))
      section_.fail(output_.type == Type::webhook ? "needs either a url or a url_file" : "needs a url");
    if (output_.tls && !is_https_) section_.fail("has tls, so its URL must start with https");
    if (is_https_ && !output_.tls) output_.tls.emplace();
  }

  void complete_write_target() {
    if (database_.empty() == bucket_.empty() || (has("org") && bucket_.empty()) ||
        (has("retention_policy") && database_.empty()))
      section_.fail("needs either a database, for InfluxDB 1, or an org and a bucket, for InfluxDB 2");
    std::string& target = output_.target;
    if (!target.ends_with('/')) target += '/';
    target += bucket_.empty() ? "write?precision=n" : "api/v2/write?precision=ns";
    for (const auto& [key, value] :
         {std::pair("db", database_), {"rp", retention_policy_}, {"org", org_}, {"bucket", bucket_}}) {
      if (!value.empty())
        target += fmt::format("&{}={}", key, boost::urls::encode(value, boost::urls::unreserved_chars));
    }
  }

  const Entry& section_;
  OutputSettings output_;
  bool is_https_ = false;
  std::string database_;
  std::string retention_policy_;
  std::string org_;
  std::string bucket_;
};

}  // namespace

bool OutputSettings::takes(const std::string& stream) const {
  return matches_any(streams, stream);
}

std::string OutputSettings::topic_of(std::string_view stream, std::string_view kind) const {
  return replace_all(replace_all(topic, "{stream}", stream), "{kind}", kind);
}

void read_outputs(const Entry& section, Settings& settings) {
  for (const Entry& entry : section.entries()) {
    if (!is_stream_name(entry.key()))
      entry.fail(fmt::format("an output's name must be {}", stream_name_rule));
    if (settings.outputs.size() == max_outputs)
      entry.fail(fmt::format("there may be at most {} outputs", max_outputs));
    settings.outputs.push_back(OutputReader(entry).read(settings));
  }
}

}  // namespace mife
