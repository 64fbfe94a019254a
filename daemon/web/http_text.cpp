#include "daemon/web/http_text.h"

#include <absl/strings/escaping.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

namespace mife {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

std::string text_of(const HttpReply& reply, bool keep_alive) {
  http::response<http::string_body> response(static_cast<http::status>(reply.status), 11, reply.body);
  if (!reply.body.empty()) response.set(http::field::content_type, reply.content_type);
  if (reply.status == 503) response.set(http::field::retry_after, "1");
  if (reply.status == 401)
    response.set(http::field::www_authenticate, R"(Basic realm="mife: the password is the token")");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Content-Security-Policy",
               "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
               "frame-ancestors 'none'");
  response.set(http::field::cache_control, "no-store");
  response.set("X-Influxdb-Version", "1.8-mife");  // Influx clients look for it in the answer to a ping.
  response.keep_alive(keep_alive);
  response.prepare_payload();
  return (std::ostringstream() << response).str();
}

HttpReply reply_in(const std::string& text) {
  http::response_parser<http::string_body> parser;
  parser.body_limit(text.size());
  parser.eager(true);
  error_code error;
  parser.put(asio::buffer(text), error);
  if (!parser.is_done()) return {503, "the stream's owner did not answer, so try again\n"};
  auto& message = parser.get();
  return {.status = message.result_int(),
          .body = std::move(message.body()),
          .content_type = message[http::field::content_type],
          .is_report = true};
}

std::optional<Refusal> refusal_in(const HttpReply& reply) {
  static const std::map<unsigned, Refusal> reasons{
      {401, Refusal::unauthenticated}, {403, Refusal::forbidden}, {404, Refusal::not_found},
      {409, Refusal::misfit},          {413, Refusal::oversized}, {503, Refusal::unavailable}};
  if (reply.status < 400 || reply.is_report) return std::nullopt;
  return reply.reason.value_or(reasons.contains(reply.status) ? reasons.at(reply.status)
                                                              : Refusal::malformed);
}

bool drops_refused_batches(const std::string& user_agent, const HttpRequest& request) {
  return request.path == "/write" &&
         boost::beast::iequals(user_agent.substr(0, user_agent.find('/')), "Telegraf");
}

std::string token_in(const std::string& authorization, const HttpRequest& request) {
  if (authorization.empty()) return request.parameter("p");
  std::string secret = authorization.substr(authorization.rfind(' ') + 1);
  if (boost::beast::iequals(authorization.substr(0, 6), "Basic "))
    absl::Base64Unescape(std::string(secret), &secret);
  return secret.substr(secret.rfind(':') + 1);
}

}  // namespace mife
