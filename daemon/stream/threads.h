#pragma once

#include <functional>

#include "daemon/stream/worker_pool.h"

namespace mife {

// Where a stream's work runs.
struct Threads {
  std::function<void(Task)> post_to_network;
  const WorkerPool& workers;
};

}  // namespace mife
