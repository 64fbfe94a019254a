#include "daemon/net/http_client.h"

#include <absl/strings/ascii.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <limits>
#include <sstream>

#include "proto/client/connection.h"

namespace mife {

namespace http = boost::beast::http;

std::string http_request(Remote remote, std::string_view method, const std::string& target,
                         const std::string& body, std::chrono::milliseconds patience) {
  http::request<http::string_body> request(http::string_to_verb(method), target, 11, body);
  Connection connection(remote);
  request.set(http::field::host, connection.peer());
  if (!remote.token.empty()) request.set(http::field::authorization, "Bearer " + remote.token);
  request.prepare_payload();
  connection.send((std::ostringstream() << request).str());

  http::response_parser<http::string_body> parser;
  parser.body_limit(std::numeric_limits<int>::max());
  for (std::string unparsed; !parser.is_done();) {
    unparsed += connection.receive_bytes(patience);
    boost::system::error_code error;
    while (!error && !unparsed.empty() && !parser.is_done())
      unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
    if (error && error != http::error::need_more)
      throw Refused(connection.peer() + " is not the daemon's HTTP port");
  }
  std::string answer = std::move(parser.get().body());
  if (http::to_status_class(parser.get().result()) == http::status_class::successful) return answer;
  absl::StripTrailingAsciiWhitespace(&answer);
  throw Refused(answer);
}

}  // namespace mife
