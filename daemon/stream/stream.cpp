#include "daemon/stream/stream.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include "daemon/base/throttled_log.h"
#include "daemon/stream/announce.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "proto/names.h"

namespace mife {

Stream::Stream(std::string name, StreamStart start, const Settings& settings, const Threads& threads,
               MemoryBudget& memory, std::shared_ptr<Feed> feed)
    : name_(std::move(name)),
      settings_(settings),
      worker_thread_(threads.worker),
      catalogue_(start.state->pipeline.definition(), settings.of_stream(name_).tags, memory),
      sequencer_(
          {start.state->position, start.state->pipeline.windows().rows_in(), start.runs},
          {std::move(start.store.journal), threads.journal_disk, threads.network, [this] { advance(); }},
          settings.buffer, memory),
      logs_(start.store, std::move(feed), threads, [this] { advance(); }),
      outputs_(name_, std::move(start.store.outputs), logs_.feed(), sequencer_.journal(), threads),
      checkpointer_(start, sequencer_, logs_, threads, [this] { advance(); }),
      scheduler_(
          {std::move(start.state),
           sequencer_.buffer(),
           {[this](const std::vector<Chunk>& chunks) {
              for (const Chunk& chunk : chunks) logs_.feed().append(chunk);
              scheduler_.note_progress();
              advance();
            },
            [this](Record record) { logs_.late().queue(std::move(record)); }},
           threads.network},
          threads, [this](const auto& report) { take_report(report); }, [this] { advance(); }),
      notes_{std::move(start.damage)} {
  for (const std::string& note : start.notes) spdlog::warn("stream {}: {}", name_, note);
  for (const std::string& damage : notes_.damage) spdlog::error("stream {}: {}", name_, damage);
  for (Record& record : start.unlogged_late) logs_.late().queue(std::move(record));
  for (const Chunk& chunk : start.unlogged) logs_.feed().append(chunk);
  logs_.feed().skip_to(work().rows_out);
  logs_.feed().begin_epoch(work().epoch);
  outputs_.resume(start.outputs, settings.outputs);
  count_late({}, work().assembly, false);
}

void Stream::submit(Request request, Sequencer::Replies replies) {
  if (const auto* retune = std::get_if<Retune>(&request.event)) {
    StreamDefinition retuned = definition();
    retuned.settings = retune->settings;
    retuned.assembly = retune->assembly;
    retuned.model = retune->model;
    catalogue_.redefine(std::move(retuned));
  }
  if (const auto* restart = std::get_if<Restart>(&request.event)) {
    catalogue_.redefine(restart->definition);
    checkpointer_.make_due();
  }
  if (const auto* rows = std::get_if<RowBatch>(&request.event)) catalogue_.note(*rows);
  if (const auto* tick = std::get_if<Tick>(&request.event))
    is_clock_paused_ = tick->kind != Tick::Kind::passing;
  // Ticks stay out only if this daemon has stood still, or its clock has stepped.
  if (now_ns() - last_tick_ns_ > 3 * ns_per_second) pause_clock();
  if (std::holds_alternative<RowBatch>(request.event) || std::holds_alternative<Readings>(request.event))
    notes_.last_input = Clock::now();
  const bool is_new = !has_events();
  sequencer_.submit(std::move(request), std::move(replies));
  advance();
  if (is_new && has_events()) spdlog::info("stream {}: created", name_);
}

void Stream::retune() {
  const StreamSettings& wanted = settings_.of_stream(name_);
  catalogue_.choose(wanted.tags);
  logs_.feed().keep_recent(wanted.recent_bytes);
  outputs_.follow(settings_.outputs);
  const StreamDefinition& had = definition();
  if (had.settings == wanted.model && had.assembly == wanted.assembly &&
      is_same(had.model, wanted.saved_model))
    return advance();
  if (had.settings.components != wanted.model.components || had.settings.retain != wanted.model.retain)
    spdlog::warn("stream {}: a model keeps its width. `mife model reset` chooses it again", name_);
  submit({Retune{wanted.model, wanted.assembly, wanted.saved_model}});
}

void Stream::ask(Query query, When when) {
  scheduler_.ask(std::move(query), when == When::at_once ? 0 : sequencer_.journal().durable_end());
  advance();
}

void Stream::tick() {
  constexpr std::uint64_t ticks_per_checkpoint_try = 5;
  const StreamSettings& wanted = settings_.of_stream(name_);
  scheduler_.renew_fit();
  sequencer_.journal().retry();
  submit_tick();
  logs_.tick({wanted.keep_bytes, wanted.keep_for}, ticks_);
  outputs_.tick();
  if (++ticks_ % ticks_per_checkpoint_try == 0 && !is_winding_down_) checkpointer_.retry();
  advance();
}

void Stream::pause_clock() {
  if (definition().input != StreamDefinition::Input::readings || std::exchange(is_clock_paused_, true))
    return;
  sequencer_.submit({Tick{now_ns(), Tick::Kind::paused}}, {});
}

void Stream::submit_tick() {
  const bool has_stood_still = now_ns() - last_tick_ns_ > 3 * ns_per_second;
  last_tick_ns_ = now_ns();
  if (definition().input != StreamDefinition::Input::readings || is_winding_down_) return;
  // Senders that wait for their acknowledgements are held back by a slow disk too.
  if (has_stood_still || is_holding_back() ||
      sequencer_.journal().has_waited_since(Clock::now() - std::chrono::seconds(1)))
    return pause_clock();
  // With no row waiting, the clock is needed only to notice silence, and once a minute will do.
  constexpr std::uint64_t ticks_per_minute = 60;
  const AssemblyStatus& assembly = work().assembly;
  const bool may_fall_silent =
      ticks_ % ticks_per_minute == 0 && !std::ranges::all_of(assembly.sources, &SourceStatus::is_gone);
  if (is_clock_paused_ || assembly.waiting_readings > 0 || may_fall_silent) submit({Tick{now_ns()}});
}

void Stream::wind_down() {
  is_winding_down_ = true;
  outputs_.wind_down();
  advance();
}

// Called whenever anything has happened. It starts whatever can be started.
void Stream::advance() {
  const AsyncLog& journal = sequencer_.journal();
  sequencer_.advance(logs_.is_behind());
  logs_.advance(is_winding_down_);
  const bool has_finished = is_winding_down_ && work().position >= journal.durable_end() && journal.is_idle();
  checkpointer_.advance(scheduler_, settings_.of_stream(name_).journal_bytes, has_finished);
  scheduler_.advance(journal.durable_end());
  report_storage();
  // The allocator would otherwise keep a burst's memory for good.
  if (scheduler_.is_free() && sequencer_.buffer().bytes() == 0 &&
      std::exchange(levels_chained_at_trim_, counters().levels_chained) != counters().levels_chained)
    worker_thread_([] { malloc_trim(0); });
}

void Stream::take_report(const StreamWorker::Report& report) {
  announce_changes(name_, work(), report.work, definition().settings);
  for (const Alarm& alarm : report.alarms)
    spdlog::log(alarm.end ? spdlog::level::info : spdlog::level::warn, "stream {}: {}", name_,
                summary_of(alarm));
  count_late(work().assembly, report.work.assembly, true);
  logs_.feed().begin_epoch(report.work.epoch);
  checkpointer_.count_work(report.work.position - work().position, report.bytes, report.time);
  if (failure().empty()) return;
  spdlog::error("stream {}: {}", name_, failure());
  sequencer_.release();
}

void Stream::count_unused(const std::string& source, const std::string& reason, std::uint64_t count) {
  constexpr std::size_t max_sources = 1000;
  if (count == 0) return;
  UnusedCounts& counts = notes_.unused;
  Unused& unused = counts[counts.size() < max_sources || counts.contains(source) ? source : "others"][reason];
  unused = {unused.count + count, Clock::now()};
}

void Stream::count_late(const AssemblyStatus& before, const AssemblyStatus& now, bool is_news) {
  for (std::size_t index = 0; index < now.sources.size(); ++index) {
    const SourceStatus& source = now.sources[index];
    for (std::size_t reason = 0; reason < lateness_names.size(); ++reason) {
      const std::uint64_t had = index < before.sources.size() ? before.sources[index].late[reason] : 0;
      if (source.late[reason] <= had) continue;
      count_unused(source.name, std::string(lateness_names[reason]), source.late[reason] - had);
      if (is_news && had == 0)
        warn_throttled(fmt::format("stream {}: source {} sends readings that are in no row: {}", name_,
                                   in_quotes(source.name),
                                   describe_lateness(source, static_cast<Lateness>(reason))));
    }
  }
  if (is_news) return;
  for (auto& [source, reasons] : notes_.unused) {
    for (auto& [reason, unused] : reasons) unused.last.reset();
  }
}

bool Stream::is_idle() const {
  return scheduler_.is_idle() && sequencer_.journal().is_idle() && logs_.is_idle() && outputs_.is_idle() &&
         !checkpointer_.is_saving();
}

bool Stream::is_stuck() const {
  const auto limit = Clock::now() - settings_.stuck_after;
  return scheduler_.has_waited_since(limit) || sequencer_.journal().has_waited_since(limit) ||
         logs_.has_waited_since(limit);
}

std::string Stream::disk_problem() const {
  for (const std::string* problem : {&sequencer_.journal().problem(), &logs_.problem()}) {
    if (!problem->empty()) return *problem + ", so senders are held back";
  }
  return checkpointer_.problem().empty() ? "" : checkpointer_.problem() + ", so the journal keeps growing";
}

void Stream::report_storage() {
  for (const Damage& hole : logs_.take_damage())
    spdlog::error("stream {}: {}", name_, notes_.damage.emplace_back(describe_vector_hole(hole)));
  const std::string problem = disk_problem();
  if (std::exchange(has_reported_disk_, !problem.empty()) != !problem.empty())
    warn_throttled(fmt::format("stream {}: {}", name_, problem.empty() ? "writing works again" : problem));
}

StreamStatus Stream::status() const {
  return {.name = name_,
          .tags = definition().tag_count(),
          .settings = definition().settings,
          .assembly = definition().assembly,
          .buffer = settings_.buffer,
          .takes_readings = definition().input == StreamDefinition::Input::readings,
          .ingest = counters(),
          .senders_held = sequencer_.waiting(),
          .levels = sequencer_.buffer().levels(),
          .buffered_bytes = sequencer_.buffer().bytes(),
          .rows_published = feed().next_row(),
          .consumers = feed().consumers(),
          .rows_behind = feed().rows_behind(),
          .gaps = feed().gaps(),
          .outputs = outputs_.status(),
          .checkpoints = checkpointer_.saved(),
          .work = work(),
          .fit = scheduler_.fit(),
          .notes = notes_,
          .disk_problem = disk_problem(),
          .failure = failure(),
          .is_stuck = is_stuck()};
}

}  // namespace mife
