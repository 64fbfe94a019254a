#include "daemon/mqtt/mosquitto_client.h"

#include <mosquitto.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <unistd.h>

#include <mutex>

#include "daemon/mqtt/broker_address.h"

namespace mife {
namespace {

// The library sets its TLS up in whichever client connects first, with no lock. So one connects before all
// others, to a port that is open only for that.
void set_up_tls() {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr{htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const any_address = reinterpret_cast<sockaddr*>(&address);
  const Mosquitto first(mosquitto_new(nullptr, true, nullptr), mosquitto_destroy);
  if (bind(listener, any_address, size) == 0 && listen(listener, 1) == 0 &&
      getsockname(listener, any_address, &size) == 0 &&
      mosquitto_tls_set(first.get(), nullptr, X509_get_default_cert_dir(), nullptr, nullptr, nullptr) == 0)
    mosquitto_connect_async(first.get(), "127.0.0.1", ntohs(address.sin_port), 60);
  close(listener);
}

void use_tls(mosquitto* client, const TlsFiles& files) {
  static std::once_flag is_set_up;
  std::call_once(is_set_up, set_up_tls);
  const auto or_null = [](const std::filesystem::path& path) {
    return path.empty() ? nullptr : path.c_str();
  };
  // The library takes a certificate only together with some authority.
  const char* system_folder = files.ca.empty() ? X509_get_default_cert_dir() : nullptr;
  if (mosquitto_tls_set(client, or_null(files.ca), system_folder, or_null(files.certificate),
                        or_null(files.key), nullptr) != MOSQ_ERR_SUCCESS)
    throw std::runtime_error("the TLS files for the MQTT broker cannot be read");
}

}  // namespace

Mosquitto new_mosquitto(const MqttLogin& login, void* owner) {
  static const int initialised = mosquitto_lib_init();
  Mosquitto client(initialised == MOSQ_ERR_SUCCESS
                       ? mosquitto_new(login.client_id.c_str(), login.is_clean, owner)
                       : nullptr,
                   mosquitto_destroy);
  if (!client) throw std::runtime_error("cannot create the MQTT client " + login.client_id);
  mosquitto_threaded_set(client.get(), true);
  // Either side sends no more until it has the PUBACKs.
  mosquitto_int_option(client.get(), MOSQ_OPT_TCP_NODELAY, 1);
  if (!login.username.empty()) {
    mosquitto_username_pw_set(client.get(), login.username.c_str(),
                              login.password.empty() ? nullptr : login.password.c_str());
  }
  if (login.tls) use_tls(client.get(), *login.tls);
  return client;
}

int begin_connection(mosquitto* client, const Address& broker, bool uses_tls, int keep_alive_s,
                     const std::stop_token& stop) {
  const auto fallback = fallback_address(broker, stop);
  // TLS needs the name for the certificate. The call that blocks goes through its addresses.
  const auto open = fallback && uses_tls ? mosquitto_connect : mosquitto_connect_async;
  const std::string host = fallback && !uses_tls ? *fallback : broker.host;
  return open(client, host.c_str(), broker.port, keep_alive_s);
}

bool has_decrypted_bytes(mosquitto* client) {
  const auto* tls = static_cast<const SSL*>(mosquitto_ssl_get(client));
  return tls != nullptr && SSL_pending(tls) > 0;
}

}  // namespace mife
