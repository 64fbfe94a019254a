#include "proto/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <system_error>

namespace mife {
namespace {

std::string last_error() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

void require(int outcome, std::string_view what, const std::filesystem::path& file) {
  if (outcome != 1)
    throw TlsError(fmt::format("{} cannot be used as {}: {}", file.string(), what, last_error()));
}

}  // namespace

TlsContext::TlsContext(Side side, const TlsFiles& files)
    : context_(SSL_CTX_new(side == Side::server ? TLS_server_method() : TLS_client_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Without resumption, every connection shows a certificate that is valid now.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_default_passwd_cb(context,
                                [](char*, int, int, void*) { return 0; });  // It would ask the terminal.
  if (!files.certificate.empty()) {
    const std::filesystem::path& key = files.key.empty() ? files.certificate : files.key;
    require(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()), "a certificate",
            files.certificate);
    require(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "its unencrypted key", key);
    require(SSL_CTX_check_private_key(context), "its key", key);
    if (side == Side::server &&
        X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
      throw TlsError(files.certificate.string() + " has expired");
  }
  if (!files.ca.empty()) {
    require(SSL_CTX_load_verify_file(context, files.ca.c_str()), "an authority's certificate", files.ca);
    // The authority may be an intermediate one, whose root and siblings are then not trusted.
    X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  } else if (side == Side::client) {
    SSL_CTX_set_default_verify_paths(context);
  }
  if (side == Side::client || !files.ca.empty())
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

TlsCodec::TlsCodec(const TlsContext& context, const std::string& server_host)
    : connection_(SSL_new(context.context_.get()), SSL_free) {
  SSL* connection = connection_.get();
  if (connection == nullptr) throw TlsError(last_error());
  SSL_set_bio(connection, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (SSL_is_server(connection) == 1) {
    SSL_set_accept_state(connection);
    return;
  }
  SSL_set_connect_state(connection);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(connection), server_host.c_str()) == 1) return;
  if (server_host.empty() || SSL_set1_host(connection, server_host.c_str()) != 1)
    throw TlsError("no host to check");
  SSL_set_tlsext_host_name(connection, server_host.c_str());
}

void TlsCodec::take_input(std::string_view bytes) {
  BIO_write(SSL_get_rbio(connection_.get()), bytes.data(), static_cast<int>(bytes.size()));
}

std::string TlsCodec::take_output() {
  BIO* output = SSL_get_wbio(connection_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  if (!bytes.empty()) BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

bool TlsCodec::shake_hands() {
  ERR_clear_error();
  const int outcome = SSL_do_handshake(connection_.get());
  check(outcome);
  return outcome == 1;
}

std::size_t TlsCodec::read(std::span<char> space) {
  ERR_clear_error();
  std::size_t total = 0;
  for (int outcome = 1; outcome == 1 && total < space.size();) {
    std::size_t bytes = 0;
    outcome = SSL_read_ex(connection_.get(), &space[total], space.size() - total, &bytes);
    check(outcome);
    total += bytes;
  }
  return total;
}

void TlsCodec::write(std::string_view bytes) {
  ERR_clear_error();
  std::size_t written = 0;
  if (SSL_write_ex(connection_.get(), bytes.data(), bytes.size(), &written) != 1)
    throw TlsError(last_error());
}

void TlsCodec::end() {
  if (SSL_is_init_finished(connection_.get()) == 1) SSL_shutdown(connection_.get());
}

bool TlsCodec::is_accepted_by(const TlsContext& context) const {
  if (SSL_CTX_get_verify_mode(context.context_.get()) == SSL_VERIFY_NONE) return true;
  X509* certificate = SSL_get0_peer_certificate(connection_.get());
  const std::unique_ptr<X509_STORE_CTX, void (*)(X509_STORE_CTX*)> trial(X509_STORE_CTX_new(),
                                                                         X509_STORE_CTX_free);
  return certificate != nullptr &&
         X509_STORE_CTX_init(trial.get(), SSL_CTX_get_cert_store(context.context_.get()), certificate,
                             SSL_get_peer_cert_chain(connection_.get())) == 1 &&
         X509_verify_cert(trial.get()) == 1;
}

void TlsCodec::check(int outcome) {
  const int error = SSL_get_error(connection_.get(), outcome);
  has_ended_ = has_ended_ || error == SSL_ERROR_ZERO_RETURN;
  if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_READ || has_ended_) return;
  if (const long verdict = SSL_get_verify_result(connection_.get()); verdict != X509_V_OK)
    throw TlsError(fmt::format("its certificate is refused: {}", X509_verify_cert_error_string(verdict)));
  const bool is_plain = ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
  throw TlsError(is_plain ? "it does not speak TLS" : last_error());
}

}  // namespace mife
