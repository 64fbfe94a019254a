#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "proto/client/remote.h"

namespace mife {

// The daemon cannot be reached, or went away. Trying again may help.
struct ConnectionLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The daemon answered with an Error. Trying again will not help.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A blocking connection to the daemon that carries frames. Every call can throw ConnectionLost.
class Connection {
 public:
  // To the first address that takes it. The next connection tries that one last. Throws Refused if TLS fails.
  explicit Connection(Remote& remote);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Waits for as long as the daemon holds this sender back, unless there is another daemon to try.
  void send(std::string_view frame);

  // The next message, valid until the next call. Nothing if none came in time.
  std::optional<std::string_view> receive(std::chrono::milliseconds patience);

  // Some bytes, for an answer that does not come in frames.
  std::string_view receive_bytes(std::chrono::milliseconds patience);

  const std::string& peer() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mife
