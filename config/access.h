#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/tls.h"

namespace mife {

enum class Right : std::uint8_t { ingest, subscribe, administer };
inline constexpr std::array<std::string_view, 3> right_names{"ingest", "subscribe", "administer"};

enum class Port : std::uint8_t { ingest, publish, http };
inline constexpr std::array<std::string_view, 3> port_names{"ingest", "publish", "http"};

// The SHA-256 of a token. Only this is kept and compared, so neither memory nor timing tells the token.
using Credential = std::array<unsigned char, 32>;
Credential credential_of(std::string_view token);

struct Token {
  std::string name;
  Credential credential{};
  std::array<std::vector<std::string>, right_names.size()> streams;  // Names and patterns, by right.
};

// Who is let in, and to do what. With no tokens, anyone who can connect may do anything.
struct Access {
  std::vector<Token> tokens;
  std::optional<TlsContext> tls;
  std::optional<TlsContext> peer_tls;  // Towards the other daemons of a cluster.
  std::array<bool, port_names.size()> tls_ports{true, true, true};
  bool asks_for_certificates = false;
  bool trusts_network = false;

  const TlsContext* tls_of(Port port) const {
    return tls && tls_ports.at(static_cast<std::size_t>(port)) ? &*tls : nullptr;
  }
  bool is_secure(Port port) const {
    return tls_of(port) != nullptr && (asks_for_certificates || !tokens.empty());
  }

  bool knows(const Credential& credential) const;
  bool allows(const Credential& credential, Right right, const std::string& stream) const;

  // Throws ProtocolError, in words that do not tell whether the stream exists.
  void require(const Credential& credential, Right right, const std::string& stream) const;
};

inline constexpr std::string_view unknown_token = "the token is missing or unknown";

class Entry;
void read_tls(const Entry& section, Access& access);
void read_tokens(const Entry& section, Access& access);

// For our side of a connection to a broker: `true`, or the files.
std::optional<TlsFiles> read_client_tls(const Entry& section);

}  // namespace mife
