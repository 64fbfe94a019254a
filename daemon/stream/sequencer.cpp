#include "daemon/stream/sequencer.h"

#include <algorithm>
#include <utility>

namespace mife {

void Sequencer::submit(Request request, Admitted admitted, BurstMeter::Time now) {
  waiting_.push_back({std::move(request), std::move(admitted)});
  resume(now);
}

void Sequencer::resume(BurstMeter::Time now) {
  while (!waiting_.empty() && admit(waiting_.front(), now)) {
    const Admitted admitted = std::move(waiting_.front().admitted);
    waiting_.pop_front();
    admitted();
  }
}

void Sequencer::abandon() {
  for (const Waiting& waiting : std::exchange(waiting_, {})) waiting.admitted();
}

bool Sequencer::admit(Waiting& waiting, BurstMeter::Time now) {
  Request& request = waiting.request;
  if (request.sequence != 0 && request.sequence <= runs_.last_sequence(request.run)) {
    ++counters_.resends;
    return true;
  }
  const auto* batch = std::get_if<RowBatch>(&request.event);
  const std::size_t rows = batch != nullptr ? batch->size() : 0;
  const Push outcome = buffer_.push(request.event, bytes_held(request.event), now);
  if (is_held(outcome)) {
    if (!std::exchange(waiting.counted_as_held, true)) {
      ++(outcome == Push::held_at_cap ? counters_.held_at_cap : counters_.held_slow);
    }
    return false;
  }
  if (request.sequence != 0) runs_.accept(request.run, request.sequence);
  counters_.rows += rows;
  counters_.levels_chained += outcome == Push::chained ? 1 : 0;
  counters_.peak_levels = std::max(counters_.peak_levels, buffer_.levels());
  return true;
}

}  // namespace mife
