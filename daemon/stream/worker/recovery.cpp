#include "daemon/stream/worker/recovery.h"

#include <fmt/format.h>

#include "daemon/stream/logs/stream_logs.h"

namespace mife {
namespace {

// Further than a stream's epochs could have counted, so that none is used twice.
constexpr std::uint64_t epoch_leap = std::uint64_t{1} << 20U;

template <class... Kinds>
bool is_any_of(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

class Recovery {
 public:
  Recovery(StreamStore store, const Parallel& parallel, bool relearns)
      : start_{.store = std::move(store)}, parallel_(parallel), relearns_(relearns) {}

  StreamStart run() {
    load_state();
    if (start_.state) {
      replay();
      start_.outputs = StoredPositions::load(*start_.store.outputs, start_.state->first_epoch, start_.damage);
    }
    return std::move(start_);
  }

 private:
  void load_state() {
    Snapshot::Loaded checkpoint;
    const auto load_checkpoint = [&] {
      checkpoint = start_.store.checkpoint->load([this](const StoredBytes& bytes, auto...) {
        auto state = std::make_unique<StreamState>(Pipeline({}, parallel_));
        decode(checkpoint_of(*state, start_.runs), bytes);
        start_.state = std::move(state);
      });
    };
    tries("the checkpoint", load_checkpoint);
    StreamOutline outline;
    Snapshot::Loaded definition;
    tries("the definition", [&] {
      definition = start_.store.definition->load([&](const StoredBytes& bytes, auto...) {
        decode([&](Fields& field) { outline.store(field); }, bytes);
      });
    });
    for (const std::string& place : {checkpoint.damaged, definition.damaged}) {
      if (!place.empty()) start_.damage.push_back("a damaged snapshot is set aside as " + place);
    }
    start_.is_outdated = checkpoint.is_outdated || definition.is_outdated;
    if (start_.state || !definition.found) return;
    start_.state = std::make_unique<StreamState>(Pipeline(outline.definition, parallel_), outline.first_epoch,
                                                 outline.first_epoch);
    start_.runs = outline.runs;
    if (outline.position > 0) begin_new_epoch(outline, "with its checkpoint");
  }

  // A failure of the store or the machine is no reason to give anything up.
  bool tries(const std::string& what, const Task& work) {
    try {
      work();
      return true;
    } catch (const std::exception& error) {
      if (is_any_of<std::system_error, std::bad_alloc, StoreUnavailable, NewerFormat>(error)) throw;
      const std::string problem = fmt::format("{} cannot be taken up: {}", what, error.what());
      if (!relearns_) throw Unreplayable(problem);
      start_.damage.push_back(problem + ". It is given up");
      return false;
    }
  }

  void begin_new_epoch(const StreamOutline& outline, const char* cause) {
    StreamState& state = *start_.state;
    Log& vectors = *start_.store.vectors;
    const std::vector<Record> last =
        vectors.end() > 0 ? vectors.read(vectors.end() - 1) : std::vector<Record>();
    state.epoch_offset =
        std::max(state.epoch_offset, last.empty() ? 0 : chunk_of(last.back()).epoch) + epoch_leap;
    state.position = outline.position;
    state.late_records = std::max(state.late_records, start_.store.late->end());
    state.skip_to(outline.rows, results_);
    start_.damage.push_back(fmt::format("the model is lost {}, so a new epoch starts at row {}. {}", cause,
                                        outline.rows, cost(0, outline.rows)));
  }

  void replay(const Record& record) {
    const std::string what = fmt::format("event {} of the journal", record.position);
    lose_events_up_to(record.position);
    JournalEntry entry;
    if (tries(what, [&] { entry = entry_of(record); })) {
      lose_rows_up_to(entry.rows_before, "");
      start_.runs.advance(entry.request.run, entry.request.sequence);
      if (!tries(what, [&] { start_.state->apply(entry, results_); })) start_model_anew();
    }
    start_.state->position = record.end();
    start_.replayed_bytes += record.bytes();
  }

  // An event that has failed half-way leaves nothing in the pipeline to rely on.
  void start_model_anew() {
    const StreamState& broken = *start_.state;
    const StreamOutline outline = StreamOutline::of(broken);
    start_.state = std::make_unique<StreamState>(Pipeline(outline.definition, parallel_), broken.first_epoch,
                                                 broken.status().epoch, 0, broken.late_records);
    begin_new_epoch(outline, "with that event");
  }

  void replay() {
    Log& journal = *start_.store.journal;
    Log& vectors = *start_.store.vectors;
    if (const std::uint64_t logged = start_.state->pipeline.windows().rows_out();
        vectors.end() < logged && start_.damage.empty()) {
      start_.damage.push_back(fmt::format("the vector log ends early. {}", cost(0, logged)));
    }
    for (auto records = journal.read(start_.state->position); !records.empty();
         records = journal.read(start_.state->position)) {
      for (const Record& record : records) replay(record);
    }
    StreamState& state = *start_.state;
    // A row number that was published never stands for another vector. So where the journal ends in a
    // synced hole, as many numbers are passed over as the hole could have held rows.
    const std::vector<Damage> damage = journal.take_damage();
    std::uint64_t hole_bytes = 0;
    for (const Damage& hole : damage)
      hole_bytes += hole.end != UINT64_MAX && hole.end > state.position ? hole.bytes : 0;
    const bool takes_rows = state.pipeline.definition().input != StreamDefinition::Input::readings;
    const std::size_t row_bytes =
        sizeof(double) * (takes_rows ? state.pipeline.definition().columns.size() + 1 : 1);
    lose_events_up_to(journal.end());
    lose_rows_up_to(state.pipeline.windows().rows_in() + (hole_bytes / row_bytes), "up to ");
    // Rows that were published had been closed, whatever this replay makes of the time.
    state.pipeline.close_rows_up_to(vectors.end(), state.sink(results_));
    lose_rows_up_to(vectors.end(), "");
    state.late_records = std::max(state.late_records, start_.store.late->end());
    report("the journal", damage);
    for (const Damage& hole : vectors.take_damage()) {
      if (hole.end == UINT64_MAX) {
        report("the vector log", {hole});
      } else {
        start_.damage.push_back(describe_vector_hole(hole));
      }
    }
  }

  void report(const char* log, const std::vector<Damage>& damage) {
    for (const Damage& hole : damage) {
      if (hole.place.empty()) {
        start_.notes.push_back(fmt::format("cut a torn tail of {} bytes off {}", hole.bytes, log));
      } else {
        start_.damage.push_back(
            fmt::format("{} has {} damaged bytes, and is set aside as {}", log, hole.bytes, hole.place));
      }
    }
  }

  void lose_events_up_to(std::uint64_t position) {
    std::uint64_t& from = start_.state->position;
    if (position > from && start_.state->pipeline.definition().input == StreamDefinition::Input::readings) {
      start_.damage.push_back(fmt::format("the journal has lost {} requests after row {}", position - from,
                                          start_.state->pipeline.windows().rows_in()));
    }
    from = std::max(from, position);
  }

  void lose_rows_up_to(std::uint64_t row, const char* at_most) {
    const std::uint64_t from = start_.state->pipeline.windows().rows_in();
    if (row <= from) return;
    start_.damage.push_back(
        fmt::format("the journal has lost {}{} rows, {} to {}, which the model has not learned. {}", at_most,
                    row - from, from, row - 1, cost(from, row)));
    start_.state->skip_to(row, results_);
  }

  std::string cost(std::uint64_t from, std::uint64_t to) const {
    return lost_vectors(std::max(from, start_.store.vectors->end()), to);
  }

  // What is already in its log stands.
  void keep_vectors(const std::vector<Chunk>& chunks) {
    const std::uint64_t logged = start_.store.vectors->end();
    for (const Chunk& chunk : chunks) {
      if (chunk.end_row > logged) start_.unlogged.push_back(chunk_from(chunk, logged));
    }
  }
  void keep_late(Record record) {
    if (record.position >= start_.store.late->end()) start_.unlogged_late.push_back(std::move(record));
  }

  StreamStart start_;
  const Parallel& parallel_;
  bool relearns_;
  Results results_{[this](const std::vector<Chunk>& chunks) { keep_vectors(chunks); },
                   [this](Record record) { keep_late(std::move(record)); }};
};

}  // namespace

StreamStart recover(StreamStore store, const Parallel& parallel, bool relearns) {
  return Recovery(std::move(store), parallel, relearns).run();
}

}  // namespace mife
