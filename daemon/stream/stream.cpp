#include "daemon/stream/stream.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include "daemon/base/throttled_log.h"
#include "daemon/stream/announce.h"
#include "daemon/stream/worker/recovery.h"

namespace mife {
namespace {

using Clock = std::chrono::steady_clock;

// After this long a stream goes to the back of the workers' queue.
constexpr std::chrono::milliseconds turn(20);

// The journal can make vectors again, so they are written in bulk, and at the latest with each tick.
constexpr std::size_t bytes_per_write = std::size_t{1} << 20U;
constexpr std::size_t max_unwritten_bytes = std::size_t{32} << 20U;

}  // namespace

// One turn on a worker: what it is to do, and what came of it.
struct Stream::Step {
  std::uint64_t durable_end = 0;
  std::vector<Query> questions;
  bool drafts_checkpoint = false;
  bool fits_recent_rows = false;

  std::uint64_t position = 0;
  std::uint64_t bytes = 0;
  Clock::duration time{};
  WorkStatus work;
  RecentFit fit;
  std::vector<Task> answers;  // Given once the status shows what they say.
  Checkpointer::Draft draft;
  std::string failure;
};

Stream::Stream(std::string name, StreamStart start, const Settings& settings, const Threads& threads,
               SharedMemory& memory, std::shared_ptr<Feed> feed)
    : name_(std::move(name)),
      settings_(settings),
      retention_{settings.of_stream(name_).keep_bytes, settings.of_stream(name_).keep_for},
      threads_(threads),
      memory_(memory),
      catalogue_(start.state->pipeline.definition(), settings.of_stream(name_).tags, memory),
      feed_(std::move(feed)),
      buffer_(settings.buffer),
      journal_(std::move(start.store.journal), threads.journal_disk, threads.network, [this] { advance(); }),
      vectors_(std::move(start.store.vectors), threads.bulk_disk, threads.network, [this] { advance(); }),
      late_(std::move(start.store.late), threads.bulk_disk, threads.network, [this] { advance(); }),
      sequencer_(buffer_, journal_, start),
      checkpointer_(start, journal_, {&vectors_, &late_}, threads,
                    settings.of_stream(name_).journal_bytes, [this] { advance(); }),
      state_(std::move(start.state)),
      applied_position_(state_->position),
      fitted_position_(state_->position),
      work_(state_->status()),
      damage_(std::move(start.damage)) {
  for (const std::string& note : start.notes) spdlog::warn("stream {}: {}", name_, note);
  for (const std::string& damage : damage_) spdlog::error("stream {}: {}", name_, damage);
  for (Record& record : start.unlogged_late) late_.queue(std::move(record));
  count_late({}, work_.assembly);
  for (auto& [source, reasons] : unused_) {
    for (auto& [reason, unused] : reasons) unused.last.reset();
  }
  feed_->broadcast_with(std::move(start.store.broadcast));
  feed_->attach(vectors_, work_.epoch, start.unlogged, state_->pipeline.windows().rows_out());
}

Stream::~Stream() {
  feed_->detach();
}

void Stream::submit(Request request, Sequencer::Replies replies) {
  if (const auto* retune = std::get_if<Retune>(&request.event)) {
    StreamDefinition definition = catalogue_.definition();
    definition.settings = retune->settings;
    definition.assembly = retune->assembly;
    definition.model = retune->model;
    catalogue_.redefine(std::move(definition));
  }
  if (const auto* restart = std::get_if<Restart>(&request.event)) {
    catalogue_.redefine(restart->definition);
    checkpointer_.make_due();
  }
  if (std::holds_alternative<RowBatch>(request.event) || std::holds_alternative<Readings>(request.event))
    last_input_ = Clock::now();
  sequencer_.submit(std::move(request), std::move(replies));
  advance();
}

void Stream::retune() {
  const StreamSettings& wanted = settings_.of_stream(name_);
  retention_ = {wanted.keep_bytes, wanted.keep_for};
  catalogue_.choose(wanted.tags);
  checkpointer_.set_least_journal(wanted.journal_bytes);
  feed_->keep_recent(wanted.recent_bytes);
  const StreamDefinition& had = catalogue_.definition();
  if (had.settings == wanted.model && had.assembly == wanted.assembly &&
      is_same(had.model, wanted.saved_model))
    return;
  if (had.settings.components != wanted.model.components || had.settings.retain != wanted.model.retain)
    spdlog::warn("stream {}: a model keeps its width. `mife model reset` chooses it again", name_);
  submit({Retune{wanted.model, wanted.assembly, wanted.saved_model}});
}

void Stream::ask(Query question, When when) {
  questions_.emplace(when == When::at_once ? 0 : journal_.durable_end(), std::move(question));
  advance();
}

void Stream::tick() {
  constexpr std::uint64_t ticks_per_checkpoint_try = 5;
  is_fit_due_ = true;
  journal_.retry();
  tell_time();
  // Sizes are checked as vectors come. Age is checked in between, often enough for its limit.
  const auto ticks_per_trim =
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(retention_.age / std::chrono::seconds(8), 1, 60));
  if (vectors_.durable_end() != std::exchange(trimmed_at_row_, vectors_.durable_end()) ||
      ticks_ % ticks_per_trim == 0) {
    vectors_.trim(retention_);
    if (late_.durable_end() > 0) late_.trim(retention_);
  }
  vectors_.retry();
  late_.retry();
  if (++ticks_ % ticks_per_checkpoint_try == 0 && !winding_down_) checkpointer_.retry();
  advance();
}

void Stream::wind_down() {
  winding_down_ = true;
  advance();
}

bool Stream::must_pause() const {
  const bool over_budget =
      memory_.model_bytes + memory_.buffered_bytes > memory_.budget_bytes && buffer_.bytes() > 0;
  const auto is_behind = [](const AsyncLog& log) {
    return !log.problem().empty() || log.queued_bytes() > max_unwritten_bytes;
  };
  return over_budget || !journal_.problem().empty() || is_behind(vectors_) || is_behind(late_);
}

// Called whenever anything has happened. It starts whatever can be started.
void Stream::advance() {
  sequencer_.advance(Clock::now(), must_pause());
  const std::size_t buffered = buffer_.bytes();
  memory_.buffered_bytes += buffered - std::exchange(counted_bytes_, buffered);
  for (AsyncLog* log : {&vectors_, &late_}) {
    if (winding_down_ || log->queued_bytes() >= bytes_per_write) log->flush();
  }
  checkpointer_.advance();
  report_storage();
  if (stepping_ || !failure_.empty()) return;

  const bool has_entries = applied_position_ < journal_.durable_end();
  const bool drafts = checkpointer_.begin_if_due(winding_down_ && !has_entries && journal_.is_idle());
  const bool fits = is_fit_due_ && fitted_position_ != applied_position_;
  if (!has_entries && !drafts && !fits && questions_.empty()) return;
  stepping_ = true;
  last_progress_ = Clock::now();
  is_fit_due_ = is_fit_due_ && !fits;
  const auto step = std::make_shared<Step>(journal_.durable_end(), std::vector<Query>(), drafts, fits);
  while (!questions_.empty() && questions_.begin()->first <= applied_position_)
    step->questions.push_back(std::move(questions_.extract(questions_.begin()).mapped()));
  threads_.worker([this, step] {
    run(*step);
    threads_.network([this, step] { finish(*step); });
  });
}

void Stream::run(Step& step) {
  const auto publish = [this](std::vector<Chunk> made) {
    threads_.network([this, chunks = std::move(made)] {
      for (const Chunk& chunk : chunks) feed_->append(chunk);
      last_progress_ = Clock::now();
      advance();
    });
  };
  const auto keep_late = [this](Record made) {
    threads_.network([this, record = std::move(made)] { late_.queue(record); });
  };
  const Results outputs{publish, keep_late};
  try {
    for (const Query& question : step.questions) threads_.network(question(state_->pipeline));
    const auto start = Clock::now();
    while (state_->position < step.durable_end && Clock::now() < start + turn) {
      const auto entry = buffer_.pop().value_or(nullptr);
      state_->apply(*entry, outputs);
      if (entry->request.afterwards) step.answers.push_back(entry->request.afterwards(state_->pipeline));
      step.bytes += bytes_in_memory(entry->request.event);
    }
    step.time = Clock::now() - start;
    if (step.fits_recent_rows) step.fit = state_->pipeline.recent_fit();
    if (step.drafts_checkpoint) step.draft = Checkpointer::draft_of(*state_);
  } catch (const std::exception& error) {
    step.failure = error.what();
  }
  step.position = state_->position;
  step.work = state_->status();
}

void Stream::finish(Step& step) {
  stepping_ = false;
  announce_changes(name_, work_, step.work);
  count_late(work_.assembly, step.work.assembly);
  work_ = std::move(step.work);
  feed_->begin_epoch(work_.epoch);
  if (step.fits_recent_rows) {
    fit_ = std::move(step.fit);
    fitted_position_ = step.position;
  }
  for (const Task& answer : step.answers) answer();
  checkpointer_.count_work(step.position - applied_position_, step.bytes, step.time);
  applied_position_ = step.position;
  if (!step.failure.empty()) {
    failure_ = "the stream has failed: " + step.failure;
    spdlog::error("stream {}: {}", name_, failure_);
    sequencer_.release();
  } else if (step.drafts_checkpoint) {
    checkpointer_.take(std::move(step.draft), sequencer_.runs());
  }
  advance();
  // The allocator would otherwise keep a burst's memory for good.
  if (buffer_.bytes() == 0 && levels_chained_at_trim_ != sequencer_.counters().levels_chained) {
    levels_chained_at_trim_ = sequencer_.counters().levels_chained;
    threads_.worker([] { malloc_trim(0); });
  }
}

bool Stream::is_idle() const {
  return !stepping_ && journal_.is_idle() && vectors_.is_idle() && late_.is_idle() &&
         !checkpointer_.is_saving();
}

bool Stream::is_stuck() const {
  const auto limit = Clock::now() - settings_.stuck_after;
  return (stepping_ && last_progress_ < limit) || journal_.has_waited_since(limit) ||
         vectors_.has_waited_since(limit);
}

std::string Stream::disk_problem() const {
  for (const std::string* problem : {&journal_.problem(), &vectors_.problem(), &late_.problem()}) {
    if (!problem->empty()) return *problem + ", so senders are held back";
  }
  return checkpointer_.problem().empty() ? "" : checkpointer_.problem() + ", so the journal keeps growing";
}

void Stream::report_storage() {
  for (const Damage& hole : vectors_.take_damage()) {
    damage_.push_back(describe_vector_hole(hole));
    spdlog::error("stream {}: {}", name_, damage_.back());
  }
  const std::string problem = disk_problem();
  if (problem.empty() == reported_problem_.empty()) return;
  reported_problem_ = problem;
  warn_throttled(fmt::format("stream {}: {}", name_, problem.empty() ? "writing works again" : problem));
}

StreamStatus Stream::status() const {
  const StreamDefinition& definition = catalogue_.definition();
  return {.name = name_,
          .tags = definition.tag_count(),
          .settings = definition.settings,
          .assembly = definition.assembly,
          .buffer = settings_.buffer,
          .takes_readings = definition.input == StreamDefinition::Input::readings,
          .ingest = sequencer_.counters(),
          .senders_held = sequencer_.waiting(),
          .levels = buffer_.levels(),
          .buffered_bytes = buffer_.bytes(),
          .rows_published = feed_->next_row(),
          .consumers = feed_->consumers(),
          .rows_behind = feed_->rows_behind(),
          .gaps = feed_->gaps(),
          .checkpoints = checkpointer_.saved(),
          .work = work_,
          .fit = fit_,
          .last_input = last_input_,
          .unused = unused_,
          .links = links_,
          .damage = damage_,
          .disk_problem = disk_problem(),
          .failure = failure_,
          .is_stuck = is_stuck()};
}

}  // namespace mife
