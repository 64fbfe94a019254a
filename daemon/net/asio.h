// The parts of Asio that the connections share. Heavy: include it from few files.
#pragma once

#include <utility>  // Asio 1.81 uses std::exchange without it.

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <memory>

#include "daemon/base/threads.h"

namespace mife {

namespace asio = boost::asio;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;

// Errors come back as values: a peer that hangs up is nothing exceptional.
inline constexpr auto as_result = asio::as_tuple(asio::use_awaitable);

// Starts a connection's coroutine, keeps `owner` alive for it, and logs what it throws.
void spawn(const asio::any_io_executor& executor, awaitable<void> work, std::shared_ptr<void> owner = {});

// Calls `round` now and then every `interval`, for as long as the executor runs and whatever it throws.
void repeat(const asio::any_io_executor& executor, const char* name, std::chrono::nanoseconds interval,
            Task round);

// A condition variable for coroutines on one thread. Check the condition, then wait.
class Signal {
 public:
  explicit Signal(const asio::any_io_executor& executor) : timer_(executor) {}

  void notify() { timer_.cancel(); }

  // For one waiter at a time. False if the time ran out.
  awaitable<bool> wait(std::chrono::nanoseconds patience = std::chrono::hours(1));

 private:
  asio::steady_timer timer_;
};

}  // namespace mife
