#include "daemon/stream/stream.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include "daemon/net/throttled_log.h"
#include "daemon/publish/chunk.h"

namespace mife {
namespace {

using Clock = std::chrono::steady_clock;

// After this long a stream goes to the back of the workers' queue.
constexpr std::chrono::milliseconds turn(20);

}  // namespace

Stream::Stream(std::string name, std::vector<std::string> tags, const Settings& settings, Threads threads,
               std::shared_ptr<Feed> feed)
    : name_(std::move(name)),
      tags_(std::move(tags)),
      settings_(settings.of_stream(name_)),
      threads_(std::move(threads)),
      feed_(std::move(feed)),
      buffer_(settings.buffer),
      pipeline_(shape(), settings_.model, threads_.workers) {}

void Stream::submit(Request request, Sequencer::Admitted admitted) {
  sequencer_.submit(std::move(request), std::move(admitted), Clock::now());
  admit_and_schedule();
}

void Stream::ask(Question question) {
  questions_.push_back(std::move(question));
  admit_and_schedule();
}

void Stream::admit_and_schedule() {
  sequencer_.resume(Clock::now());
  if (stepping_ || (buffer_.bytes() == 0 && questions_.empty()) || !failure_.empty()) return;
  stepping_ = true;
  threads_.workers.post([this, questions = std::exchange(questions_, {})] { step(questions); });
}

void Stream::step(const std::vector<Question>& questions) {
  const auto publish = [this, first_epoch = feed_->first_epoch()](VectorBatch&& batch) {
    batch.epoch += first_epoch;
    threads_.post_to_network([this, chunks = chunks_of(batch)] {
      for (const auto& chunk : chunks) feed_->append(chunk);
      admit_and_schedule();
    });
  };
  std::string failure;
  try {
    for (const Question& question : questions) threads_.post_to_network(question(pipeline_));
    for (const auto end = Clock::now() + turn; Clock::now() < end;) {
      const auto event = buffer_.pop();
      if (!event) break;
      pipeline_.apply(*event, publish);
    }
  } catch (const std::exception& error) {
    failure = error.what();
  }
  threads_.post_to_network([this, model = pipeline_.status(), failure] { end_step(model, failure); });
}

void Stream::end_step(const ModelStatus& model, const std::string& failure) {
  stepping_ = false;
  log_changes(model);
  model_ = model;
  if (!failure.empty()) {
    failure_ = fmt::format("stream {} has failed: {}", name_, failure);
    spdlog::error("{}", failure_);
    sequencer_.abandon();
  }
  admit_and_schedule();
  // The allocator would otherwise keep a burst's memory for good.
  if (!stepping_ && levels_chained_at_trim_ != sequencer_.counters().levels_chained) {
    levels_chained_at_trim_ = sequencer_.counters().levels_chained;
    threads_.workers.post([] { malloc_trim(0); });
  }
}

void Stream::log_changes(const ModelStatus& model) const {
  if (model_.version == 0 && model.version > 0)
    spdlog::info("stream {}: first model, {} components", name_, model.width);
  if (model.epoch != model_.epoch) spdlog::warn("stream {}: new epoch, {} components", name_, model.width);
  if (model.settled && !model_.settled) spdlog::info("stream {}: settled", name_);
  if ((model.held && !model_.held) || (model.drifted && !model_.drifted)) {
    warn_throttled(fmt::format("stream {}: {} ({:.2f}), so the last published model stays", name_,
                               model.drifted   ? "drifted past max_drift"
                               : model.settled ? "drifting"
                                               : "at rest",
                               model.drift));
  }
  if (model_.held && !model.held) warn_throttled(fmt::format("stream {}: following again", name_));
}

StreamStatus Stream::status() const {
  return {.name = name_,
          .tags = tags_.size(),
          .ingest = sequencer_.counters(),
          .senders_held = sequencer_.waiting(),
          .levels = buffer_.levels(),
          .buffered_bytes = buffer_.bytes(),
          .rows_published = feed_->next_row(),
          .gaps = feed_->gaps(),
          .model = model_,
          .failure = failure_};
}

}  // namespace mife
