#include "daemon/stream/worker/checkpointer.h"

#include <algorithm>

#include "daemon/store/codec.h"

namespace mife {
namespace {

void save(StreamOutline& outline, Snapshot& snapshot) {
  snapshot.draft([&](const PieceSink& sink) { encode([&](Fields& field) { outline.store(field); }, sink); });
  snapshot.commit();
}

}  // namespace

Checkpointer::Checkpointer(StreamStart& start, Sequencer& sequencer, StreamLogs& logs, Threads threads,
                           Task changed)
    : definition_(std::move(start.store.definition)),
      checkpoint_(std::move(start.store.checkpoint)),
      sequencer_(sequencer),
      logs_(logs),
      threads_(std::move(threads)),
      read_time_per_event_(start.store.read_time_per_event),
      changed_(std::move(changed)),
      journal_bytes_(start.replayed_bytes),
      is_urgent_(!start.damage.empty() || start.is_outdated) {
  if (!start.is_new) return;
  sequencer_.journal().prepare_with(
      [file = definition_, outline = StreamOutline::of(*start.state)]() mutable { save(outline, *file); });
}

void Checkpointer::count_work(std::uint64_t events, std::uint64_t journal_bytes,
                              std::chrono::nanoseconds time) {
  journal_bytes_ += journal_bytes;
  if (journal_bytes > 0) work_ += time + (static_cast<std::int64_t>(events) * read_time_per_event_);
}

bool Checkpointer::is_due(std::size_t least_journal_bytes, bool stopping) const {
  // Checkpoints then add about an eighth to the bytes written, and a tenth to the time.
  constexpr std::uint64_t journal_per_checkpoint = 8;
  constexpr std::chrono::nanoseconds work_per_checkpoint_byte(20);
  constexpr std::chrono::seconds least_work(1);
  return is_urgent_ || (stopping && journal_bytes_ > 0) ||
         journal_bytes_ >=
             std::max<std::uint64_t>(least_journal_bytes, journal_per_checkpoint * last_bytes_) ||
         work_ >= std::max<std::chrono::nanoseconds>(least_work, work_per_checkpoint_byte * last_bytes_);
}

void Checkpointer::advance(Scheduler& scheduler, std::size_t least_journal_bytes, bool stopping) {
  // If the logs find the disk full, they need the draft's room more.
  if (phase_ == Phase::awaiting_logs && (!logs_.problem().empty() || logs_.flush_to(log_ends_)))
    commit_unless(logs_.problem());
  if (!checkpoint_ || phase_ != Phase::idle || !may_begin_ || !logs_.problem().empty() ||
      !scheduler.is_free() || !is_due(least_journal_bytes, stopping))
    return;
  outline_.runs = sequencer_.runs();
  log_ends_ = logs_.queued_ends();
  scheduler.lend_state([this](StreamState& state) { return draft(state); });
  phase_ = Phase::drafting;
  journal_bytes_ = 0;
  work_ = {};
  is_urgent_ = false;
}

Task Checkpointer::draft(StreamState& state) {
  std::uint64_t bytes = 0;
  try {
    outline_ = StreamOutline::of(state, std::move(outline_.runs));
    checkpoint_->draft([&](const PieceSink& sink) {
      encode(checkpoint_of(state, outline_.runs), [&](Piece piece) {
        bytes += piece.bytes.size();
        sink(std::move(piece));
      });
    });
  } catch (const std::exception& error) {
    return [this, failure = std::string(error.what())] { finish(failure); };
  }
  return [this, bytes] {
    last_bytes_ = bytes;
    phase_ = Phase::awaiting_logs;
  };
}

void Checkpointer::commit_unless(const std::string& problem) {
  threads_.bulk_disk([this, failure = problem]() mutable {
    try {
      failure.empty() ? checkpoint_->commit() : checkpoint_->discard();
      if (failure.empty()) save(outline_, *definition_);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    threads_.network([this, failure] {
      finish(failure);
      changed_();
    });
  });
  phase_ = Phase::saving;
}

void Checkpointer::finish(const std::string& failure) {
  phase_ = Phase::idle;
  problem_ = failure;
  may_begin_ = failure.empty();
  is_urgent_ = is_urgent_ || !failure.empty();
  if (!failure.empty()) return;
  ++saved_;
  sequencer_.journal().trim(outline_.position);
}

}  // namespace mife
