#include "daemon/stream/worker/scheduler.h"

#include <utility>

namespace mife {

Scheduler::Scheduler(StreamWorker worker, Threads threads,
                     std::function<void(const StreamWorker::Report&)> stepped, Task changed)
    : worker_(std::move(worker)),
      threads_(std::move(threads)),
      stepped_(std::move(stepped)),
      changed_(std::move(changed)) {}

void Scheduler::advance(std::uint64_t durable_end) {
  if (phase_ == Phase::failed) {
    for (const auto& [position, query] : std::exchange(queries_, {})) query.fail(failure_);
  }
  StreamWorker::Order order{durable_end, is_fit_due_ && fitted_position_ != work_.position};
  if (!is_free() || (work_.position >= durable_end && !order.fits_recent_rows && queries_.empty())) return;
  while (!queries_.empty() && queries_.begin()->first <= work_.position)
    order.queries.push_back(std::move(queries_.extract(queries_.begin()).mapped()));
  is_fit_due_ = is_fit_due_ && !order.fits_recent_rows;
  threads_.worker([this, given = std::move(order)] {
    threads_.network([this, report = worker_.step(given)]() mutable { finish(report); });
  });
  phase_ = Phase::busy;
  note_progress();
}

void Scheduler::finish(StreamWorker::Report& report) {
  if (!report.failure.empty()) failure_ = "the stream has failed: " + report.failure;
  stepped_(report);
  work_ = std::move(report.work);
  if (report.fit) {
    fit_ = std::move(*report.fit);
    fitted_position_ = work_.position;
  }
  phase_ = failure_.empty() ? Phase::free : Phase::failed;
  for (const Task& answer : report.answers) answer();
  changed_();
}

void Scheduler::lend_state(std::function<Task(StreamState&)> job) {
  threads_.worker([this, read = std::move(job)] {
    threads_.network([this, sequel = read(worker_.state())] {
      phase_ = Phase::free;
      sequel();
      changed_();
    });
  });
  phase_ = Phase::busy;
  note_progress();
}

}  // namespace mife
