#include "daemon/store/async_log.h"

namespace mife {
namespace {

// A longer append would delay its first acknowledgement for no gain in throughput.
constexpr std::size_t bytes_per_append = std::size_t{8} << 20U;

}  // namespace

AsyncLog::AsyncLog(std::unique_ptr<Log> log, Executor disk, Executor network, Task changed)
    : log_(std::move(log)),
      disk_(std::move(disk)),
      network_(std::move(network)),
      changed_(std::move(changed)),
      durable_end_(log_ ? log_->end() : 0) {}

void AsyncLog::queue(Record record) {
  queued_end_ = record.end();
  if (!log_) {
    durable_end_ = record.end();
    return;
  }
  queued_bytes_ += record.bytes();
  queued_.push_back(std::move(record));
}

void AsyncLog::flush() {
  if (appending_ || !may_append_ || queued_.empty()) return;
  appending_ = true;
  const auto records = std::make_shared<std::vector<Record>>();
  std::size_t bytes = 0;
  for (; !queued_.empty() && bytes < bytes_per_append; queued_.pop_front()) {
    bytes += queued_.front().bytes();
    records->push_back(std::move(queued_.front()));
  }
  const auto append = [this, records](Log& log) {
    for (const Task& prepare : preparations_) prepare();
    preparations_.clear();
    log.append(*records);
  };
  run(append, [this, records, bytes](const Failure& failure) {
    appending_ = false;
    problem_ = failure.text;
    may_append_ = failure.text.empty();
    if (failure.text.empty()) {
      durable_end_ = records->back().end();
      queued_bytes_ -= bytes;
    } else {
      queued_.insert(queued_.begin(), records->begin(), records->end());
    }
  });
}

void AsyncLog::retry() {
  may_append_ = true;
  flush();
}

void AsyncLog::read(std::uint64_t position, ReadDone done) {
  const auto records = std::make_shared<std::vector<Record>>();
  run([records, position](Log& log) { *records = log.read(position); },
      [records, done = std::move(done)](const Failure& failure) { done(*records, failure); });
}

void AsyncLog::run(std::function<void(Log&)> work, std::function<void(const Failure&)> done) {
  if (!log_) return;
  jobs_.push_back({std::move(work), std::move(done)});
  if (jobs_.size() == 1) start_job();
}

void AsyncLog::start_job() {
  job_start_ = std::chrono::steady_clock::now();
  disk_([this, work = std::move(jobs_.front().work)] {
    Failure failure;
    try {
      work(*log_);
    } catch (const std::exception& error) {
      failure = {error.what(), dynamic_cast<const StoreUnavailable*>(&error) != nullptr};
    }
    network_([this, failure, damage = log_->take_damage()] {
      damage_.insert(damage_.end(), damage.begin(), damage.end());
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      if (!jobs_.empty()) start_job();
      job.done(failure);
      changed_();
    });
  });
}

}  // namespace mife
