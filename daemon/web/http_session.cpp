#include "daemon/web/http_session.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/parse.hpp>
#include <sstream>

#include "daemon/inputs/influx/influx_write.h"
#include "daemon/web/http_text.h"
#include "daemon/web/own_names.h"
#include "proto/address.h"
#include "proto/names.h"

namespace mife {
namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Parser = http::request_parser<http::string_body>;

constexpr std::size_t max_body_bytes = max_frame_bytes;
constexpr const char* relayed_header = "Mife-Relayed-For";

// Telegraf gives up after 5 s. A write that it sends again is harmless, as readings carry their times.
constexpr auto write_patience = 4s;
constexpr auto answer_patience = 90s;

class HttpSession : public StreamSession {
 public:
  HttpSession(tcp::socket connection, PortState& shared, Registry& streams, StatusSource status)
      : StreamSession(std::move(connection), shared, streams), status_(std::move(status)) {}

  awaitable<void> run() override {
    for (auto patience = greeting_patience; keep_alive_ && !is_stopping_; patience = 2min) {
      close_after(patience);
      reply_ = {.status = 0};
      co_await take_request();
      pass_.reset();
      if (reply_.status == 0) break;
      if (const auto reason = refusal_in(reply_))
        count_refusal(*reason, reply_.body.substr(0, reply_.body.find('\n')));
      if (reply_.status == 403 && drops_refused_batches_) reply_.status = 503;
      close_after(frame_patience);
      co_await write(text_of(reply_, keep_alive_ && !is_stopping_));
    }
    co_await close_gently();
  }

  void wind_down() override {
    is_stopping_ = true;
    leave_owner();
    if (is_answering_) return close_after(2s);
    close();
  }

  void reconsider() override {
    if (has_moved()) leave_owner();
  }

 private:
  std::string refusal(const std::string& reason) const override {
    return text_of({link().is_spoken_to_in_the_clear() ? 400U : 503U, reason + "\n"}, false);
  }

  awaitable<void> take_request() {
    keep_alive_ = false;
    Parser parser;
    parser.body_limit(max_body_bytes);
    error_code error = co_await parse_until(parser, &Parser::is_header_done);
    if (!error && !admit(parser)) co_return;
    // Large bodies share little room, so one that is going to be refused is not awaited.
    const std::size_t body_bytes = error ? 0 : parser.content_length().value_or(max_body_bytes / 4);
    if (!error && !parser.is_done() && (body_bytes <= FrameReader::read_ahead_bytes || uses_body())) {
      co_await wait_for_room(body_bytes);
      close_after(frame_patience);
      if (parser.get()[http::field::expect] == "100-continue")
        co_await write(std::string("HTTP/1.1 100 Continue\r\n\r\n"));
      error = co_await parse_until(parser, &Parser::is_done);
    }
    if (error == http::error::body_limit) reply_ = {413, "the body is larger than the limit of 16 MiB\n"};
    if (error && error != http::error::body_limit && parser.got_some())
      reply_ = {400, "bad request: " + error.message() + "\n"};
    if (error) co_return;
    // A peer with no token may ask for the health, but cannot keep its connection.
    keep_alive_ = parser.is_done() && parser.keep_alive() && access().knows(request_.credential);
    is_answering_ = true;
    close_after(2min);
    if (registry().is_in_cluster()) co_await pass_to_owner(parser.get());
    request_.body = std::move(parser.get().body());
    if (reply_.status == 0) co_await answer();
    is_answering_ = false;
    forget_owner();
  }

  bool uses_body() const {
    return request_.method == "POST" && addressee_of(request_, access()).value_or(Addressee()).is_served;
  }

  // Leaves the reply empty if this daemon is to give it.
  awaitable<void> pass_to_owner(http::request<http::string_body>& message) {
    const auto addressee = addressee_of(request_, access());
    if (!addressee || !addressee->is_served) co_return;
    const bool is_write = addressee->route == nullptr;
    const std::string relayed_for = message[relayed_header];
    if (!relayed_for.empty()) request_.peer_host = relayed_for.substr(0, max_name_bytes);
    const std::vector<std::string> no_tags;
    try {
      const Where where =
          co_await find_owner(addressee->stream, !relayed_for.empty(),
                              is_write ? write_patience : owner_patience, is_write ? &no_tags : nullptr);
      if (where == Where::absent) reply_ = {404, "there is no stream " + in_quotes(addressee->stream) + "\n"};
      if (where == Where::moving) reply_ = {503, "the stream has no owner that answers, so try again\n"};
      if (where != Where::there) co_return;
    } catch (const ProtocolError& error) {
      const bool may_pass = is_write && error.reason == Refusal::limit;
      reply_ = {
          .status = may_pass ? 503U : 400U, .body = std::string(error.what()) + "\n", .reason = error.reason};
      co_return;
    }
    message.set(relayed_header, request_.peer_host);
    message.set(http::field::host, "localhost");
    message.erase(http::field::origin);
    message.erase(http::field::expect);
    message.keep_alive(false);
    message.prepare_payload();
    std::string text = (std::ostringstream() << message).str();
    const std::string answer =
        co_await exchange(std::move(text), is_write ? write_patience + 1s : answer_patience);
    reply_ = reply_in(answer);
  }

  awaitable<error_code> parse_until(Parser& parser, bool (http::basic_parser<true>::*is_done)() const) {
    for (;;) {
      error_code error;
      while (!error && buffer_.size() > 0 && !(parser.*is_done)())
        buffer_.consume(parser.put(buffer_.data(), error));
      if (error != http::error::need_more && (error || (parser.*is_done)())) co_return error;
      if (buffer_.size() > FrameReader::read_ahead_bytes) co_return http::error::buffer_overflow;
      const auto space = buffer_.prepare(parser.is_header_done() ? FrameReader::read_ahead_bytes : 4096);
      const auto [failure, bytes] =
          co_await link().read_some({static_cast<char*>(space.data()), space.size()});
      buffer_.commit(bytes);
      if (failure) co_return failure;
    }
  }

  // Reads the header into `request_`, or else refuses it before its body is read.
  bool admit(const Parser& parser) {
    const auto& message = parser.get();
    const auto target = boost::urls::parse_origin_form(message.target());
    if (!target) {
      reply_ = {400, "bad request: its address cannot be read\n"};
      return false;
    }
    request_ = {.method = message.method_string(),
                .path = target->path(),
                .encoding = message[http::field::content_encoding],
                .peer_host = peer().host};
    for (const auto& parameter : target->params()) request_.query[parameter.key] = parameter.value;
    request_.credential = credential_of(token_in(message[http::field::authorization], request_));
    drops_refused_batches_ = drops_refused_batches(message[http::field::user_agent], request_);
    const std::string host = message[http::field::host];
    const std::string origin = message[http::field::origin];
    const bool is_embedded =
        message["Sec-Fetch-Site"].ends_with("-site") && message["Sec-Fetch-Mode"] != "navigate";
    // With TLS, the certificate already keeps a page from passing this port off as its own.
    if (!link().is_secure() && socket().local_endpoint().address().is_loopback() &&
        !names_this_machine(host)) {
      reply_ = {403,
                "on loopback, the Host header must be localhost, this machine's name or an IP address\n"};
    } else if (is_embedded || (!origin.empty() && !origin.ends_with("://" + host))) {
      reply_ = {403, "requests from other web pages are refused\n"};
    } else if (!access().knows(request_.credential) && !(is_open_to_all(request_) && parser.is_done())) {
      reply_ = {401, std::string(unknown_token) + "\n"};
    }
    return reply_.status == 0;
  }

  awaitable<void> wait_for_room(std::size_t body_bytes) {
    if (body_bytes <= FrameReader::read_ahead_bytes) co_return;
    pass_ = std::make_unique<FrameGate::Pass>(port().large_requests, body_bytes,
                                              Task([this] { news_.notify(); }));
    while (!pass_->is_open() && socket().is_open()) co_await news_.wait(1s);
  }

  awaitable<void> answer() {
    route(request_, registry(), status_, respond_to(++requests_));
    const auto deadline =
        std::chrono::steady_clock::now() + (is_write_path(request_.path) ? write_patience : answer_patience);
    request_ = {};
    while (reply_.status == 0 && std::chrono::steady_clock::now() < deadline && socket().is_open() &&
           !has_moved())
      co_await news_.wait(500ms);
    if (reply_.status == 0) reply_ = {503, "the stream did not answer in time, so try again\n"};
    ++requests_;
  }

  Respond respond_to(std::uint64_t number) {
    return [this, alive = weak_from_this(), number](HttpReply reply) {
      if (alive.expired() || number != requests_) return;
      reply_ = std::move(reply);
      news_.notify();
    };
  }

  StatusSource status_;
  boost::beast::flat_buffer buffer_;
  Signal news_{socket().get_executor()};
  std::unique_ptr<FrameGate::Pass> pass_;
  HttpRequest request_;
  HttpReply reply_;
  std::uint64_t requests_ = 0;
  bool keep_alive_ = true;
  bool drops_refused_batches_ = false;
  bool is_answering_ = false;
  bool is_stopping_ = false;
};

}  // namespace

std::shared_ptr<Session> make_http_session(tcp::socket socket, PortState& port, Registry& registry,
                                           StatusSource status) {
  return std::make_shared<HttpSession>(std::move(socket), port, registry, std::move(status));
}

}  // namespace mife
