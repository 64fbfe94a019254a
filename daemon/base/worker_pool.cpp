#include "daemon/base/worker_pool.h"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

namespace mife {
namespace {

class SharedJobs {
 public:
  SharedJobs(std::size_t count, const Parallel::Job& job) : count_(count), job_(job) {}

  // A helper that comes late finds nothing left, and never touches the job.
  void work() {
    std::unique_lock lock(mutex_);
    while (started_ < count_) {
      const std::size_t index = started_++;
      lock.unlock();
      std::exception_ptr failure;
      try {
        job_(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) failure_ = std::move(failure);
      if (++finished_ == count_) all_finished_.notify_one();
    }
  }

  void wait() {
    std::unique_lock lock(mutex_);
    all_finished_.wait(lock, [this] { return finished_ == count_; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  std::size_t count_;
  const Parallel::Job& job_;
  std::mutex mutex_;
  std::condition_variable all_finished_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

struct WorkerPool::Threads : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

WorkerPool::WorkerPool(std::size_t threads) : size_(threads), threads_(std::make_unique<Threads>(threads)) {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::post(Task task) const {
  boost::asio::post(*threads_, std::move(task));
}

void WorkerPool::for_each(std::size_t count, const Job& job) const {
  const std::size_t workers = std::min(count, size_);
  if (workers <= 1) {
    Parallel::for_each(count, job);
    return;
  }
  const auto jobs = std::make_shared<SharedJobs>(count, job);
  for (std::size_t helper = 1; helper < workers; ++helper) post([jobs] { jobs->work(); });
  jobs->work();
  jobs->wait();
}

void WorkerPool::join() {
  threads_->join();
}

}  // namespace mife
