#include "daemon/stream/worker/checkpointer.h"

#include <algorithm>

namespace mife {
namespace {

// Checkpoints then add about an eighth to the bytes written, and a tenth to the time.
constexpr std::uint64_t journal_per_checkpoint = 8;
constexpr std::chrono::nanoseconds work_per_checkpoint_byte(20);
constexpr std::chrono::seconds least_work(1);

template <class Value>
std::vector<Piece> pieces_of(Value& value) {
  Archive archive;
  archive(value);
  return archive.take_pieces();
}

}  // namespace

Checkpointer::Draft Checkpointer::draft_of(StreamState& state) {
  return {pieces_of(state), StreamOutline::of(state)};
}

Checkpointer::Checkpointer(StreamStart& start, AsyncLog& journal, std::vector<AsyncLog*> outputs,
                           Threads threads, std::size_t least_journal_bytes, Task changed)
    : definition_(std::move(start.store.definition)),
      checkpoint_(std::move(start.store.checkpoint)),
      journal_(journal),
      outputs_(std::move(outputs)),
      threads_(std::move(threads)),
      least_journal_bytes_(least_journal_bytes),
      read_time_per_event_(start.store.read_time_per_event),
      changed_(std::move(changed)),
      journal_bytes_(start.replayed_bytes),
      is_urgent_(!start.damage.empty()) {
  if (!start.is_new) return;
  StreamOutline outline = StreamOutline::of(*start.state);
  journal_.prepare_with([file = definition_, pieces = pieces_of(outline)] { file->save(pieces); });
}

void Checkpointer::count_work(std::uint64_t events, std::uint64_t journal_bytes,
                              std::chrono::nanoseconds time) {
  journal_bytes_ += journal_bytes;
  if (journal_bytes > 0) work_ += time + (static_cast<std::int64_t>(events) * read_time_per_event_);
}

bool Checkpointer::begin_if_due(bool stopping) {
  const bool is_long =
      journal_bytes_ >= std::max<std::uint64_t>(least_journal_bytes_, journal_per_checkpoint * last_bytes_);
  const bool is_slow_to_replay =
      work_ >= std::max<std::chrono::nanoseconds>(least_work, work_per_checkpoint_byte * last_bytes_);
  const bool is_due = is_long || is_slow_to_replay || is_urgent_ || (stopping && journal_bytes_ > 0);
  if (!checkpoint_ || phase_ != Phase::idle || !may_begin_ || !is_due) return false;
  phase_ = Phase::drafting;
  return true;
}

void Checkpointer::take(Draft draft, const RunTable& runs) {
  draft.outline.runs = runs;
  std::ranges::move(pieces_of(draft.outline.runs), std::back_inserter(draft.pieces));
  last_bytes_ = Record{.payload = draft.pieces}.bytes();
  draft_ = std::move(draft);
  output_ends_.clear();
  for (const AsyncLog* log : outputs_) output_ends_.push_back(log->queued_end());
  phase_ = Phase::awaiting_outputs;
  journal_bytes_ = 0;
  work_ = {};
  is_urgent_ = false;
}

void Checkpointer::advance() {
  if (phase_ != Phase::awaiting_outputs) return;
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    if (outputs_[index]->durable_end() < output_ends_[index]) return outputs_[index]->flush();
  }
  phase_ = Phase::saving;
  threads_.bulk_disk([this] {
    std::string failure;
    try {
      checkpoint_->save(std::move(draft_.pieces));
      definition_->save(pieces_of(draft_.outline));
    } catch (const std::exception& error) {
      failure = error.what();
    }
    threads_.network([this, failure] { finish(failure); });
  });
}

void Checkpointer::finish(const std::string& failure) {
  phase_ = Phase::idle;
  problem_ = failure;
  if (failure.empty()) {
    ++saved_;
    journal_.trim(draft_.outline.position);
  } else {
    is_urgent_ = true;
    may_begin_ = false;
  }
  changed_();
}

}  // namespace mife
