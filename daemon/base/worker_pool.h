#pragma once

#include <cstddef>
#include <memory>

#include "daemon/base/threads.h"

namespace mife {

// The threads that compute. Streams take turns on them, and a wide stream borrows the idle ones.
class WorkerPool : public Parallel {
 public:
  explicit WorkerPool(std::size_t threads);
  ~WorkerPool() override;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  void post(Task task) const;

  // The caller works too, so this ends even when every other thread is busy.
  void for_each(std::size_t count, const Job& job) const override;

  // Waits for the tasks that have been posted. No more may follow.
  void join();

 private:
  struct Threads;

  std::size_t size_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace mife
