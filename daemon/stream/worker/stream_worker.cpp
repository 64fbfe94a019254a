#include "daemon/stream/worker/stream_worker.h"

#include <malloc.h>

#include "daemon/base/throttled_log.h"

namespace mife {

StreamWorker::Report StreamWorker::step(const Order& order) {
  constexpr std::chrono::milliseconds turn(20);  // Then the stream goes to the back of the workers' queue.
  Report report;
  const Results posted{
      [this](std::vector<Chunk> made) {
        network_([this, chunks = std::move(made)] { results_.vectors(chunks); });
      },
      [this](Record made) { network_([this, record = std::move(made)] { results_.late(record); }); },
      [&report](Alarm alarm) { report.alarms.push_back(std::move(alarm)); }};
  for (const Query& query : order.queries) network_(answer(query));
  std::shared_ptr<const JournalEntry> entry;
  try {
    const auto start = Clock::now();
    while (state_->position < order.durable_end && Clock::now() < start + turn) {
      entry = buffer_.pop().value_or(nullptr);
      state_->apply(*entry, posted);
      if (const auto& query = entry->request.afterwards) report.answers.push_back(answer(*query));
      report.bytes += bytes_in_memory(entry->request.event);
    }
    report.time = Clock::now() - start;
  } catch (const std::exception& error) {
    report.failure = error.what();
    if (const auto query = entry ? entry->request.afterwards : std::nullopt)
      report.answers.emplace_back([query, text = report.failure] { query->fail(text); });
  }
  if (order.fits_recent_rows && report.failure.empty())
    attempt("measuring the latest rows", [&] { report.fit = state_->pipeline.recent_fit(); });
  report.work = state_->status();
  // Only a wide stream's fit takes so long. Each worker's heap would otherwise keep the room for one.
  if (report.time > 5 * turn) malloc_trim(0);
  return report;
}

// A query changes nothing, so its failure is its own.
Task StreamWorker::answer(const Query& query) const {
  try {
    return query.read(*state_);
  } catch (const std::exception& error) {
    return [fail = query.fail, text = std::string(error.what())] { fail(text); };
  }
}

}  // namespace mife
