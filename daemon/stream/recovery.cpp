#include "daemon/stream/recovery.h"

#include <fmt/format.h>

namespace mife {
namespace {

// Further than a stream's epochs could have counted, so that none is used twice.
constexpr std::uint64_t epoch_leap = std::uint64_t{1} << 20U;

class Recovery {
 public:
  Recovery(StreamStore store, const Parallel& parallel)
      : start_{.store = std::move(store)}, parallel_(parallel) {}

  StreamStart run() {
    load_state();
    if (start_.state) replay();
    return std::move(start_);
  }

 private:
  void load_state() {
    const Snapshot::Loaded checkpoint = start_.store.checkpoint->load([this](Archive& archive) {
      start_.state = std::make_unique<StreamState>(Pipeline({.tags = {""}}, parallel_));
      archive(*start_.state, start_.runs);
    });
    const Snapshot::Loaded definition = start_.store.definition->load([this](Archive& archive) {
      StreamDefinition stored;
      std::uint64_t first_epoch = 0;
      archive(stored, first_epoch, rows_at_checkpoint_);
      if (!start_.state)
        start_.state = std::make_unique<StreamState>(Pipeline(stored, parallel_), first_epoch, first_epoch);
    });
    for (const std::string& place : {checkpoint.damaged, definition.damaged}) {
      if (!place.empty()) start_.damage.push_back("a damaged snapshot is set aside as " + place);
    }
    if (checkpoint.found || !start_.state) return;
    const std::vector<Record> first = start_.store.journal->read(0);
    const bool has_whole_journal = first.empty() ? start_.store.journal->end() == 0 : first[0].position == 0;
    if (!has_whole_journal) begin_new_epoch(first);
  }

  void begin_new_epoch(const std::vector<Record>& first) {
    StreamState& state = *start_.state;
    Log& vectors = *start_.store.vectors;
    const std::vector<Record> last =
        vectors.end() > 0 ? vectors.read(vectors.end() - 1) : std::vector<Record>();
    state.epoch_offset = (last.empty() ? state.first_epoch : chunk_of(last.back()).epoch) + epoch_leap;
    state.position = first.empty() ? start_.store.journal->end() : first[0].position;
    const std::uint64_t row =
        first.empty() ? std::max(vectors.end(), rows_at_checkpoint_) : entry_of(first[0]).rows_before;
    state.skip_to(row, publish_);
    start_.damage.push_back(fmt::format(
        "the model is lost with its checkpoint, so a new epoch starts at row {}. {}", row, cost(0, row)));
  }

  void replay() {
    StreamState& state = *start_.state;
    Log& journal = *start_.store.journal;
    for (auto records = journal.read(state.position); !records.empty();
         records = journal.read(state.position)) {
      for (const Record& record : records) {
        replay_entry(entry_of(record));
        start_.replayed_bytes += record.bytes();
      }
    }
    // A row number that was published never stands for another vector.
    lose_rows_up_to(start_.store.vectors->end());
    state.position = std::max(state.position, journal.end());
    for (Log* log : {&journal, start_.store.vectors.get()}) {
      for (const std::string& place : log->take_damage())
        start_.damage.push_back("a damaged log is set aside as " + place);
    }
  }

  void replay_entry(const JournalEntry& entry) {
    StreamState& state = *start_.state;
    lose_rows_up_to(entry.rows_before);
    start_.runs.advance(entry.request.run, entry.request.sequence);
    const auto* rows = std::get_if<RowBatch>(&entry.request.event);
    if (rows != nullptr && rows->tags != state.pipeline.definition().columns().size()) {
      state.position = entry.position + 1;  // The event that gave them their tags is lost.
      return;
    }
    state.apply(entry, publish_);
  }

  void lose_rows_up_to(std::uint64_t row) {
    const std::uint64_t from = start_.state->pipeline.rows_in();
    if (row <= from) return;
    start_.damage.push_back(
        fmt::format("the journal has lost {} rows, {} to {}, which the model has not learned. {}", row - from,
                    from, row - 1, cost(from, row)));
    start_.state->skip_to(row, publish_);
  }

  std::string cost(std::uint64_t from, std::uint64_t to) const {
    const std::uint64_t first_lost = std::max(from, start_.store.vectors->end());
    return first_lost >= to ? "No vector is lost"
                            : fmt::format("Rows {} to {} have no vectors", first_lost, to - 1);
  }

  StreamStart start_;
  const Parallel& parallel_;
  std::uint64_t rows_at_checkpoint_ = 0;
  // A vector that is already in the log stands.
  StreamState::Publish publish_ = [this](const std::vector<Chunk>& chunks) {
    const std::uint64_t logged = start_.store.vectors->end();
    for (const Chunk& chunk : chunks) {
      if (chunk.end_row > logged) start_.unlogged.push_back(chunk_from(chunk, logged));
    }
  };
};

}  // namespace

StreamStart recover(StreamStore store, const Parallel& parallel) {
  return Recovery(std::move(store), parallel).run();
}

std::vector<Piece> definition_snapshot(StreamDefinition definition, std::uint64_t first_epoch,
                                       std::uint64_t rows) {
  Archive archive;
  archive(definition, first_epoch, rows);
  return archive.take_pieces();
}

}  // namespace mife
