// What subscriptions and outputs share of libmosquitto.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "proto/address.h"
#include "proto/tls.h"

struct mosquitto;  // NOLINT(readability-identifier-naming): the library's.

namespace mife {

using Mosquitto = std::unique_ptr<mosquitto, void (*)(mosquitto*)>;

struct MqttLogin {
  std::string client_id;
  bool is_clean = true;  // The broker keeps no session.
  std::string username;
  std::string password;
  std::optional<TlsFiles> tls;
};

// A client that writes only in `mosquitto_loop_write`. Its callbacks get `owner`. Throws.
Mosquitto new_mosquitto(const MqttLogin& login, void* owner);

// Gives the library's outcome. It blocks while the name is looked up.
int begin_connection(mosquitto* client, const Address& broker, bool uses_tls, int keep_alive_s,
                     const std::stop_token& stop);

// Bytes that are already decrypted do not show in `poll`.
bool has_decrypted_bytes(mosquitto* client);

}  // namespace mife
