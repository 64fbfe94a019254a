#include "daemon/net/asio.h"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>

#include "daemon/base/throttled_log.h"

namespace mife {
namespace {

awaitable<void> run_rounds(const char* name, std::chrono::nanoseconds interval, Task round) {
  for (Signal never(co_await asio::this_coro::executor);; co_await never.wait(interval)) attempt(name, round);
}

}  // namespace

void repeat(const asio::any_io_executor& executor, const char* name, std::chrono::nanoseconds interval,
            Task round) {
  spawn(executor, run_rounds(name, interval, std::move(round)));
}

void spawn(const asio::any_io_executor& executor, awaitable<void> work, std::shared_ptr<void> owner) {
  asio::co_spawn(executor, std::move(work), [owner = std::move(owner)](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      spdlog::error("a connection failed: {}", error.what());
    }
  });
}

awaitable<bool> Signal::wait(std::chrono::nanoseconds patience) {
  timer_.expires_after(patience);
  const auto [error] = co_await timer_.async_wait(as_result);
  co_return error == asio::error::operation_aborted;
}

}  // namespace mife
