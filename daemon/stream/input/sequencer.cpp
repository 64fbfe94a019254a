#include "daemon/stream/input/sequencer.h"

#include <algorithm>
#include <utility>

namespace mife {

Sequencer::Sequencer(const Start& start, AsyncLog journal, const BufferSettings& settings,
                     MemoryBudget& memory)
    : buffer_(settings),
      journal_(std::move(journal)),
      memory_(memory),
      admitted_runs_(start.runs),
      durable_runs_(start.runs),
      next_position_(start.position),
      counters_{.rows = start.rows} {}

void Sequencer::submit(Request request, Replies replies) {
  waiting_.push_back({std::make_shared<JournalEntry>(0, 0, std::move(request)), std::move(replies)});
}

void Sequencer::advance(bool paused) {
  paused = paused || must_pause();
  while (!paused && !waiting_.empty() && admit(waiting_.front())) {
    const Waiting admitted = std::move(waiting_.front());
    waiting_.pop_front();
    // A resend, too, waits for all before it, since its original may be among them.
    const Request& request = admitted.entry->request;
    unsynced_.push_back({journaled_end_, request.run, request.sequence, admitted.replies.durable});
    if (admitted.replies.admitted) admitted.replies.admitted(true);
  }
  const std::size_t buffered = buffer_.bytes();
  memory_.buffered_bytes += buffered - std::exchange(counted_bytes_, buffered);
  journal_.flush();
  while (!unsynced_.empty() && unsynced_.front().end <= journal_.durable_end()) {
    const Unsynced synced = std::move(unsynced_.front());
    unsynced_.pop_front();
    durable_runs_.advance(synced.run, synced.sequence);
    if (synced.durable) synced.durable();
  }
}

void Sequencer::release(const std::optional<Run>& run) {
  for (Waiting& waiting : std::exchange(waiting_, {})) {
    if (waiting.replies.admitted && (!run || waiting.entry->request.run == *run)) {
      waiting.replies.admitted(false);
    } else {
      waiting_.push_back(std::move(waiting));
    }
  }
}

bool Sequencer::admit(Waiting& waiting) {
  JournalEntry& entry = *waiting.entry;
  const Request& request = entry.request;
  if (request.sequence != 0 && request.sequence <= admitted_runs_.last_sequence(request.run)) {
    ++counters_.resends;
    return true;
  }
  // Nothing is stored for a stream that has had no data.
  const bool is_data = entry.rows() > 0 || std::holds_alternative<Readings>(request.event) ||
                       std::holds_alternative<NewTags>(request.event) ||
                       std::holds_alternative<Retune>(request.event) || request.afterwards;
  if (next_position_ == 0 && !is_data) return true;
  entry.position = next_position_;
  entry.rows_before = counters_.rows;
  std::shared_ptr<const JournalEntry> shared = waiting.entry;
  const Push outcome = buffer_.push(shared, bytes_in_memory(request.event), std::chrono::steady_clock::now());
  if (is_held(outcome)) {
    if (!std::exchange(waiting.counted_as_held, true))
      ++(outcome == Push::held_at_cap ? counters_.held_at_cap : counters_.held_slow);
    return false;
  }
  journal_.queue(journal_.is_stored() ? record_of(waiting.entry) : Record{entry.position});
  journaled_end_ = ++next_position_;
  admitted_runs_.advance(request.run, request.sequence);
  counters_.rows += entry.rows();
  counters_.levels_chained += outcome == Push::chained ? 1 : 0;
  counters_.peak_levels = std::max(counters_.peak_levels, buffer_.levels());
  return true;
}

}  // namespace mife
