#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "proto/address.h"
#include "proto/tls.h"

namespace mife {

struct ClusterSettings {
  std::vector<Address> servers;
  std::string name = "mife";
  std::string node;  // Empty: the machine's name.
  std::string
      host;  // As the other daemons reach this one. Empty: that of `listen`, or else the machine's name.
  std::size_t replicas = 3;
  std::chrono::nanoseconds lease = std::chrono::seconds(5);
  std::string username;
  std::string password;
  std::string token;
  std::filesystem::path credentials;
  std::optional<TlsFiles> tls;

  bool operator==(const ClusterSettings&) const = default;
};

class Entry;
struct Settings;
void read_cluster(const Entry& section, Settings& settings);

}  // namespace mife
