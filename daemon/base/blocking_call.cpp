#include "daemon/base/blocking_call.h"

#include <future>
#include <thread>

namespace mife {

bool call_unless_stopped(Task call, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  std::packaged_task<void()> task(std::move(call));
  std::future<void> outcome = task.get_future();
  std::thread thread(std::move(task));
  while (outcome.wait_for(50ms) != std::future_status::ready && !stop.stop_requested()) {
  }
  // One that is merely busy must not run on into the end of the process.
  if (outcome.wait_for(1s) != std::future_status::ready) {
    thread.detach();
    return false;
  }
  thread.join();
  outcome.get();
  return true;
}

}  // namespace mife
