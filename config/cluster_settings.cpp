#include "config/cluster_settings.h"

#include "config/entry.h"
#include "config/settings.h"
#include "config/values.h"
#include "proto/names.h"

namespace mife {
namespace {

// A refusal must not quote them, as a URL may hold a password.
std::vector<Address> read_servers(const Entry& entry) {
  constexpr std::string_view scheme = "nats://";
  std::vector<Address> servers;
  for (const std::string& text : entry.texts()) {
    const auto address = Address::parse(text.substr(text.starts_with(scheme) ? scheme.size() : 0));
    if (!address || text.find('@') != std::string::npos)
      entry.fail("each must be HOST:PORT. Credentials and tls have keys of their own");
    servers.push_back(*address);
  }
  return servers;
}

std::string parse_cluster_name(const std::string& text) {
  if (!is_stream_name(text) || text.size() > 32 || text.find('.') != std::string::npos)
    throw BadValue("1 to 32 letters, digits, '_' or '-'");
  return text;
}

}  // namespace

void read_cluster(const Entry& section, Settings& settings) {
  if (section.entries().empty()) return;
  ClusterSettings& cluster = settings.cluster.emplace();
  const auto read_credentials = [&](const Entry& e) {
    cluster.credentials = e.path();
    e.secret();
  };
  const auto read_peer_tls = [&](const Entry& e) {
    if (const auto files = read_client_tls(e))
      settings.access.peer_tls.emplace(TlsContext::Side::client, *files);
  };
  section.read({
      {"servers", [&](const Entry& e) { cluster.servers = read_servers(e); }},
      {"name", [&](const Entry& e) { cluster.name = parse_cluster_name(e.text()); }},
      {"node", [&](const Entry& e) { cluster.node = parse_stream_name(e.text()); }},
      {"host", [&](const Entry& e) { cluster.host = e.text(); }},
      {"replicas", [&](const Entry& e) { cluster.replicas = parse_count(e.text(), 1, 5); }},
      {"lease", [&](const Entry& e) { cluster.lease = parse_duration(e.text(), std::chrono::seconds(1)); }},
      {"username", [&](const Entry& e) { cluster.username = e.text(); }},
      {"password_file", [&](const Entry& e) { cluster.password = e.secret(); }},
      {"token_file", [&](const Entry& e) { cluster.token = e.secret(); }},
      {"credentials_file", read_credentials},
      {"tls", [&](const Entry& e) { cluster.tls = read_client_tls(e); }},
      {"peer_tls", read_peer_tls},
  });
  if (cluster.servers.empty()) section.fail("needs servers");
  if (!settings.journal) section.fail("needs the journal, which is off");
  if (settings.access.tls && !settings.access.peer_tls)
    section.fail("needs peer_tls, since it passes peers on to the other daemons' TLS ports");
}

}  // namespace mife
