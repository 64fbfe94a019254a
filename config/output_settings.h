#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/address.h"
#include "proto/tls.h"

namespace mife {

inline constexpr std::size_t max_outputs = 64;  // Each has a thread.

struct OutputSettings {
  enum class Type : std::uint8_t { mqtt, influx, webhook };
  enum class Start : std::uint8_t { now, oldest };

  struct Send {
    bool vectors = true;
    bool scores = true;
    bool alarms = true;

    bool operator==(const Send&) const = default;
  };

  std::string name;
  Type type = Type::mqtt;
  std::vector<std::string> streams{"*"};  // Names and patterns.
  Send send;
  Start start = Start::now;  // In a stream in which it has no position yet.
  std::chrono::nanoseconds timeout = std::chrono::seconds(10);
  std::chrono::nanoseconds give_up_after = std::chrono::minutes(5);  // On a message that the peer rejects.

  Address peer{.port = 1883};
  std::optional<TlsFiles> tls;
  std::string username;
  std::string password;
  std::string token;

  std::string topic = "mife/{stream}/{kind}";
  std::string client_id;  // Empty: a random one.
  bool uses_mqtt_5 = true;

  std::string target;  // The path and query of each HTTP request. It may hold a secret.
  std::string measurement = "mife";

  bool takes(const std::string& stream) const;
  std::string topic_of(std::string_view stream, std::string_view kind) const;
  bool operator==(const OutputSettings&) const = default;
};

class Entry;
struct Settings;

// After `trusted_network` and `cluster`, which it depends on.
void read_outputs(const Entry& section, Settings& settings);

}  // namespace mife
