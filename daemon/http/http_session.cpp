#include "daemon/net/sessions.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

#include "daemon/http/routes.h"
#include "proto/address.h"

namespace mife {
namespace {

namespace http = boost::beast::http;

std::string text_of(const HttpReply& reply) {
  http::response<http::string_body> response(static_cast<http::status>(reply.status), 11, reply.body);
  response.set(http::field::content_type, std::string(reply.content_type));
  response.set("X-Content-Type-Options", "nosniff");
  response.keep_alive(false);
  response.prepare_payload();
  return (std::ostringstream() << response).str();
}

// A web page can point its own name at 127.0.0.1, but cannot hide that name from the Host header.
bool names_this_machine(const std::string& host_header) {
  const auto address = Address::parse(host_header);
  const std::string host =
      address ? address->host : Address::parse(host_header + ":80").value_or(Address{}).host;
  error_code not_numeric;
  asio::ip::make_address(host, not_numeric);
  return host == "localhost" || !not_numeric;
}

// One request to a connection.
class HttpSession : public Session {
 public:
  HttpSession(tcp::socket connection, Registry& registry)
      : Session(std::move(connection)), registry_(registry) {}

  awaitable<void> run() override {
    close_after(greeting_patience);
    boost::beast::flat_buffer buffer;
    http::request_parser<http::empty_body> parser;
    const auto [error, bytes] = co_await http::async_read_header(socket(), buffer, parser, as_result);
    if (error) {
      reply_ = {400, "bad request: " + error.message() + "\n"};
    } else {
      answer(parser.get());
    }
    close_after(answer_patience + greeting_patience);
    if (reply_.status == 0) co_await answered_.wait(answer_patience);
    if (reply_.status == 0) reply_ = {503, "the stream's worker did not answer in time\n"};
    co_await write(text_of(reply_));
    co_await close_gently();
  }

 private:
  std::string refusal(const std::string& reason) const override { return text_of({503, reason + "\n"}); }

  void answer(const http::request<http::empty_body>& request) {
    if (socket().local_endpoint().address().is_loopback() &&
        !names_this_machine(request[http::field::host])) {
      reply_ = {403, "on loopback, the Host header must be localhost or an IP address\n"};
    } else if (request.method() != http::verb::get) {
      reply_ = {405, "only GET is served\n"};
    } else {
      const std::string_view target = request.target();
      route(target.substr(0, target.find('?')), registry_, [this, alive = weak_from_this()](HttpReply reply) {
        if (alive.expired()) return;
        reply_ = std::move(reply);
        answered_.notify();
      });
    }
  }

  static constexpr std::chrono::seconds answer_patience{100};

  HttpReply reply_{.status = 0};
  Signal answered_{socket().get_executor()};
  Registry& registry_;
};

}  // namespace

std::shared_ptr<Session> make_http_session(tcp::socket socket, Registry& registry) {
  return std::make_shared<HttpSession>(std::move(socket), registry);
}

}  // namespace mife
