#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "proto/address.h"
#include "proto/tls.h"

namespace mife {

// Posts to another's server, and keeps the connection for the next request. It blocks, and follows no
// redirect.
class HttpPoster {
 public:
  struct Request {
    std::string target;
    std::vector<std::pair<std::string, std::string>> headers;
    std::string body;
  };

  struct Answer {
    unsigned status = 0;  // 0 if there was none, and `text` then says why.
    std::string text;     // The start of the body.
    std::string retry_after;
    bool was_connected = false;

    bool is_success() const { return status / 100 == 2; }
  };

  // The `timeout` is for a whole request, after the name has been looked up.
  HttpPoster(Address server, std::optional<TlsFiles> tls, std::chrono::nanoseconds timeout);
  ~HttpPoster();
  HttpPoster(const HttpPoster&) = delete;
  HttpPoster& operator=(const HttpPoster&) = delete;

  Answer post(const Request& request, const std::stop_token& stop);
  void hang_up();

 private:
  class Connection;

  std::string head_of(const Request& request) const;

  Address server_;
  std::optional<TlsFiles> tls_files_;
  std::optional<TlsContext> tls_;
  std::chrono::nanoseconds timeout_;
  std::unique_ptr<Connection> connection_;
  std::size_t timeouts_ = 0;
};

}  // namespace mife
