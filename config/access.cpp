#include "config/access.h"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <algorithm>

#include "config/entry.h"
#include "config/values.h"
#include "config/whole_file.h"
#include "core/rows/tag_pattern.h"
#include "proto/names.h"
#include "proto/refusal.h"

namespace mife {
namespace {

// A colon would be taken for the end of a user's name in HTTP.
Credential read_credential(const Entry& entry) {
  constexpr std::size_t least_bytes = 16;
  const std::string token = entry.secret();
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != ':'; };
  if (token.size() < least_bytes || token.size() > max_name_bytes || !std::ranges::all_of(token, is_plain))
    entry.fail(
        "a token must be 16 to 256 ASCII characters, with no space or colon. `openssl rand -hex 32` makes "
        "one");
  return credential_of(token);
}

Token read_token(const Entry& section) {
  Token token{section.key()};
  std::vector<Entry::Rule> rules{{"file", [&](const Entry& e) { token.credential = read_credential(e); }}};
  for (std::size_t right = 0; right < right_names.size(); ++right)
    rules.push_back(
        {right_names[right], [&token, right](const Entry& e) { token.streams[right] = e.texts(); }});
  section.read(rules);
  if (token.credential == Credential() || token.streams == decltype(token.streams)())
    section.fail("needs a file, and the streams for at least one of ingest, subscribe and administer");
  return token;
}

Entry::Rule path_rule(std::string_view key, std::filesystem::path& path) {
  return {key, [&path](const Entry& e) { path = e.path(); }};
}

}  // namespace

Credential credential_of(std::string_view token) {
  Credential credential{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), credential.data());
  return credential;
}

bool Access::knows(const Credential& credential) const {
  return tokens.empty() || std::ranges::count(tokens, credential, &Token::credential) > 0;
}

bool Access::allows(const Credential& credential, Right right, const std::string& stream) const {
  const auto token = std::ranges::find(tokens, credential, &Token::credential);
  if (token == tokens.end()) return tokens.empty();
  return matches_any(token->streams.at(static_cast<std::size_t>(right)), stream);
}

void Access::require(const Credential& credential, Right right, const std::string& stream) const {
  if (!knows(credential)) throw ProtocolError(Refusal::unauthenticated, std::string(unknown_token));
  if (allows(credential, right, stream)) return;
  throw ProtocolError(Refusal::forbidden,
                      fmt::format("the token has no right to {} for stream {}",
                                  right_names.at(static_cast<std::size_t>(right)), in_quotes(stream)));
}

void read_tls(const Entry& section, Access& access) {
  TlsFiles files;
  const auto read_ports = [&](const Entry& e) {
    access.tls_ports = {};
    for (const std::string& port : e.texts()) {
      const auto* known = std::ranges::find(port_names, port);
      if (known == port_names.end()) e.fail("must list some of ingest, publish and http");
      access.tls_ports.at(known - port_names.begin()) = true;
    }
  };
  section.read({path_rule("certificate", files.certificate),
                path_rule("key", files.key),
                path_rule("client_ca", files.ca),
                {"ports", read_ports}});
  if (section.entries().empty()) return;
  if (files.certificate.empty()) section.fail("needs a certificate");
  access.tls.emplace(TlsContext::Side::server, files);
  access.asks_for_certificates = !files.ca.empty();
}

void read_tokens(const Entry& section, Access& access) {
  for (const Entry& entry : section.entries()) {
    Token token = read_token(entry);
    if (std::ranges::count(access.tokens, token.credential, &Token::credential) > 0)
      entry.fail("has the same token as another. Give each its own");
    access.tokens.push_back(std::move(token));
  }
}

std::optional<TlsFiles> read_client_tls(const Entry& section) {
  if (section.is_text()) return parse_switch(section.text()) ? std::optional(TlsFiles()) : std::nullopt;
  TlsFiles files;
  section.read(
      {path_rule("ca", files.ca), path_rule("certificate", files.certificate), path_rule("key", files.key)});
  if (files.key.empty()) files.key = files.certificate;
  const TlsContext tried(TlsContext::Side::client, files);
  for (const std::filesystem::path& path : {files.ca, files.certificate}) {
    if (!path.empty())
      files.contents_hash += std::hash<std::string>()(read_whole_file(path, std::size_t{4} << 20U));
  }
  return files;
}

}  // namespace mife
