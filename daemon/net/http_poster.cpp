#include "daemon/net/http_poster.h"

#include <fmt/core.h>

#include "daemon/base/blocking_call.h"
#include "daemon/net/link.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace mife {
namespace {

using Endpoints = std::vector<tcp::endpoint>;

// Not Asio's own asynchronous look-up, for whose thread the end of its context would wait.
Endpoints look_up(const Address& server, const std::stop_token& stop) {
  const auto found = std::make_shared<Endpoints>();
  const auto resolve = [found, server] {
    asio::io_context context;
    error_code error;
    for (const auto& entry : tcp::resolver(context).resolve(server.host, std::to_string(server.port),
                                                            tcp::resolver::numeric_service, error))
      found->push_back(entry.endpoint());
    if (found->empty()) throw std::runtime_error("its name cannot be looked up: " + error.message());
  };
  if (!call_unless_stopped(resolve, stop)) throw std::runtime_error("stopped");
  return *found;
}

}  // namespace

class HttpPoster::Connection {
 public:
  Connection(Endpoints endpoints, std::optional<TlsContext> tls, std::string host)
      : endpoints_(std::move(endpoints)), tls_(std::move(tls)), host_(std::move(host)) {}

  Answer exchange(std::string_view head, std::string_view body, std::chrono::nanoseconds timeout,
                  const std::stop_token& stop) {
    answer_ = {};
    is_reusable_ = is_done_ = false;
    context_.restart();
    spawn(context_.get_executor(), converse(head, body));
    {
      const std::stop_callback interrupt(stop, [this] { context_.stop(); });
      context_.run_for(timeout);
    }
    if (!is_done_) {
      is_given_up_ = true;
      link_.close();
      context_.restart();
      context_.run();
      if (answer_.status == 0)
        answer_.text = fmt::format("no answer in {:g} s", std::chrono::duration<double>(timeout).count());
    }
    return answer_;
  }

  bool is_reusable() const { return is_reusable_ && !is_given_up_; }
  bool is_given_up() const { return is_given_up_; }

 private:
  using Parser = boost::beast::http::response_parser<boost::beast::http::string_body>;

  awaitable<void> converse(std::string_view head, std::string_view body) {
    try {
      if (!link_.socket().is_open()) co_await connect();
      answer_.was_connected = true;
      std::vector<std::string_view> pieces(1, head);
      pieces.push_back(body);
      // A server may refuse a request and hang up before it has read all of it.
      const bool is_written = co_await link_.write(std::move(pieces));
      while (answer_.status == 0) co_await read_answer();
      is_reusable_ = is_reusable_ && is_written;
    } catch (const std::runtime_error& error) {
      answer_.text = error.what();
    }
    is_done_ = true;
  }

  awaitable<void> connect() {
    error_code failure = asio::error::operation_aborted;
    for (std::size_t i = 0; i < endpoints_.size() && failure && !is_given_up_; ++i) {
      link_.close();
      std::tie(failure) = co_await link_.socket().async_connect(endpoints_[i], as_result);
    }
    if (failure) throw std::runtime_error(failure.message());
    link_.set_options();
    if (!tls_) co_return;
    const bool is_secure = co_await link_.shake_hands(*tls_, host_);
    if (!is_secure) throw std::runtime_error("it hung up during the handshake of TLS");
  }

  // Leaves the status at 0 after an interim answer.
  awaitable<void> read_answer() {
    constexpr std::size_t most_bytes = std::size_t{64} << 10U;
    Parser parser;
    parser.header_limit(most_bytes);
    parser.body_limit(std::uint64_t{16} << 20U);  // It reserves as much as the header announces.
    std::string space(4096, '\0');
    for (error_code error; !parser.is_done();) {
      while (!error && !unparsed_.empty() && !parser.is_done())
        unparsed_.erase(0, parser.put(asio::buffer(unparsed_), error));
      if (error == boost::beast::http::error::need_more) error = {};
      const bool is_long = parser.get().body().size() + unparsed_.size() > most_bytes;
      if (parser.is_done() || (parser.is_header_done() && is_long)) break;
      if (error) throw std::runtime_error("its answer is not HTTP: " + error.message());
      const auto [lost, bytes] = co_await link_.read_some(space);
      unparsed_.append(space, 0, bytes);
      if (lost && parser.is_header_done()) break;  // The status is what counts.
      if (lost) throw std::runtime_error("it hung up without an answer");
    }
    const auto& response = parser.get();
    if (response.result_int() / 100 == 1) co_return;
    answer_ = {response.result_int(), response.body(), std::string(response["Retry-After"]), true};
    is_reusable_ = parser.is_done() && parser.keep_alive() && unparsed_.empty();
  }

  Endpoints endpoints_;
  std::optional<TlsContext> tls_;
  std::string host_;
  asio::io_context context_{1};
  Link link_{tcp::socket(context_)};
  std::string unparsed_;
  Answer answer_;
  bool is_done_ = false;
  bool is_given_up_ = false;
  bool is_reusable_ = false;
};

HttpPoster::HttpPoster(Address server, std::optional<TlsFiles> tls, std::chrono::nanoseconds timeout)
    : server_(std::move(server)), tls_files_(std::move(tls)), timeout_(timeout) {}

HttpPoster::~HttpPoster() = default;

void HttpPoster::hang_up() {
  connection_.reset();
}

std::string HttpPoster::head_of(const Request& request) const {
  std::string host = server_.text();
  if (server_.port == (tls_files_ ? 443 : 80)) host.erase(host.rfind(':'));
  std::string head =
      fmt::format("POST {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: mife/{}\r\nContent-Length: {}\r\n",
                  request.target, host, MIFE_VERSION, request.body.size());
  for (const auto& [name, value] : request.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

HttpPoster::Answer HttpPoster::post(const Request& request, const std::stop_token& stop) try {
  for (;;) {
    const bool is_reused = connection_ != nullptr;
    if (!is_reused) {
      if (tls_files_ && !tls_) tls_.emplace(TlsContext::Side::client, *tls_files_);
      Endpoints endpoints = look_up(server_, stop);
      // An address that is silent takes all of the time, so the next try starts with another.
      std::ranges::rotate(endpoints,
                          endpoints.begin() + static_cast<std::ptrdiff_t>(timeouts_ % endpoints.size()));
      connection_ = std::make_unique<Connection>(std::move(endpoints), tls_, server_.host);
    }
    Answer answer = connection_->exchange(head_of(request), request.body, timeout_, stop);
    const bool is_given_up = connection_->is_given_up();
    timeouts_ += is_given_up ? 1 : 0;
    if (!connection_->is_reusable()) hang_up();
    // A server may close an idle connection at any time, and that is no failure.
    if (answer.status != 0 || !is_reused || is_given_up) return answer;
  }
} catch (const std::runtime_error& error) {
  return {.text = error.what()};
}

}  // namespace mife
