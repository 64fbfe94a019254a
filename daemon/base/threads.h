#pragma once

#include <functional>

#include "core/support/parallel.h"

namespace mife {

using Task = std::function<void()>;
using Executor = std::function<void(Task)>;

// Where a stream's work runs.
struct Threads {
  Executor network;
  Executor worker;
  Executor journal_disk;
  Executor bulk_disk;  // Checkpoints and vectors, which must never keep an acknowledgement waiting.
  const Parallel& parallel;
};

}  // namespace mife
