#include "daemon/stream/checkpointer.h"

#include <algorithm>

#include "daemon/stream/recovery.h"

namespace mife {
namespace {

// Checkpoints then add about an eighth to the bytes written, and a tenth to the time.
constexpr std::uint64_t journal_per_checkpoint = 8;
constexpr std::chrono::nanoseconds work_per_checkpoint_byte(20);
constexpr std::chrono::seconds least_work(1);

}  // namespace

Checkpointer::Draft Checkpointer::draft_of(StreamState& state) {
  Archive archive;
  archive(state);
  return {archive.take_pieces(), state.pipeline.definition(), state.first_epoch, state.position,
          state.pipeline.rows_in()};
}

Checkpointer::Checkpointer(StreamStart& start, AsyncLog& journal, Threads threads,
                           std::size_t least_journal_bytes, Task changed)
    : definition_(std::move(start.store.definition)),
      checkpoint_(std::move(start.store.checkpoint)),
      journal_(journal),
      threads_(std::move(threads)),
      least_journal_bytes_(least_journal_bytes),
      changed_(std::move(changed)),
      journal_bytes_(start.replayed_bytes),
      is_urgent_(!start.damage.empty()) {
  if (!start.is_new) return;
  journal_.prepare_with([file = definition_, pieces = definition_snapshot(start.state->pipeline.definition(),
                                                                          start.state->first_epoch, 0)] {
    file->save(pieces);
  });
}

void Checkpointer::count_work(std::uint64_t journal_bytes, std::chrono::nanoseconds time) {
  journal_bytes_ += journal_bytes;
  if (journal_bytes > 0) work_ += time;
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

void Checkpointer::take(Draft draft, RunTable runs, std::uint64_t vectors_end) {
  Archive archive;
  archive(runs);
  std::ranges::move(archive.take_pieces(), std::back_inserter(draft.pieces));
  last_bytes_ = Record{.payload = draft.pieces}.bytes();
  draft_ = std::move(draft);
  vectors_end_ = vectors_end;
  phase_ = Phase::awaiting_vectors;
  journal_bytes_ = 0;
  work_ = {};
  is_urgent_ = false;
}

void Checkpointer::advance(const AsyncLog& vectors) {
  if (phase_ != Phase::awaiting_vectors || vectors.durable_end() < vectors_end_) return;
  phase_ = Phase::saving;
  threads_.bulk_disk([this] {
    std::string failure;
    try {
      checkpoint_->save(std::move(draft_.pieces));
      definition_->save(definition_snapshot(draft_.definition, draft_.first_epoch, draft_.rows));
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
    journal_.trim(draft_.position);
  } else {
    is_urgent_ = true;
    may_begin_ = false;
  }
  changed_();
}

}  // namespace mife
