#include "daemon/stream/registry.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "daemon/base/throttled_log.h"
#include "daemon/stream/misfit.h"
#include "proto/names.h"
#include "proto/refusal.h"

namespace mife {
namespace {

std::uint64_t draw_first_epoch() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(1, std::uint64_t{1} << 62U)(entropy);
}

StreamDefinition wanted_for(const StreamDefinition& had, const StreamSettings& settings) {
  StreamDefinition wanted = settings.definition(had.columns);
  wanted.input = had.input;
  wanted.has_timed_rows = had.has_timed_rows;
  return wanted;
}

}  // namespace

void Registry::recover_streams(FileStore& files, const std::vector<std::string>& relearn) {
  const std::vector<std::string> names = files.streams();
  for (const std::string& name : relearn) {
    if (std::ranges::count(names, name) == 0)
      throw std::runtime_error(fmt::format("there is no stored stream {} to relearn", in_quotes(name)));
  }
  const auto relearns = [&](const std::string& name) { return std::ranges::count(relearn, name) > 0; };
  std::vector<StreamStart> starts(names.size());
  std::vector<std::string> failures(names.size());
  threads_.parallel.for_each(names.size(), [&](std::size_t index) {
    const std::string& name = names[index];
    try {
      starts[index] = recover(store_->open(name, retention_of(name)), threads_.parallel, relearns(name));
    } catch (const NewerFormat&) {
      throw;
    } catch (const std::exception& error) {
      failures[index] = std::string("the stream has failed: ") + error.what();
    }
  });

  // Nothing is changed until every stream is known to fit.
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    StreamStart& start = starts[index];
    if (!failures[index].empty()) {
      spdlog::error("stream {}: {}", name, unreadable_[name] = failures[index]);
    } else if (start.state) {
      check_fit(name, start, relearns(name));
      take_up(name, std::move(start));
    } else if (start.store.journal->end() + start.store.vectors->end() > 0) {
      spdlog::error("stream {}: nothing says what its tags were. All of it is set aside as {}", name,
                    files.set_aside(name));
    }
  }
  for (const auto& [name, stream] : streams_) resume(*stream, relearns(name));
}

// Returns whether it fits as it is.
bool Registry::check_fit(const std::string& name, const StreamStart& start, bool may_relearn) const {
  const Pipeline& stored = start.state->pipeline;
  const StreamDefinition wanted = wanted_for(stored.definition(), settings_.of_stream(name));
  const auto problem = misfit(stored.definition(), stored.status().width, wanted);
  if (problem && !may_relearn) {
    throw std::runtime_error(
        fmt::format("the stored model of stream {0} does not fit its settings: {1}. Put the setting back, or "
                    "start once with "
                    "`--relearn {0}`, which begins a new epoch and keeps the row numbers and the stored "
                    "vectors, but no earlier model",
                    name, *problem));
  }
  check_room(name, wanted);
  return !problem;
}

Stream& Registry::take_up(const std::string& name, StreamStart start) {
  spdlog::info("stream {}: resumed at row {}", name, start.state->pipeline.windows().rows_in());
  return add(name, std::move(start));
}

void Registry::adopt(const std::string& name, StreamStart start, bool may_relearn) {
  const bool fits = check_fit(name, start, may_relearn);
  resume(take_up(name, std::move(start)), !fits);
}

Place Registry::locate(const std::string& name, const std::vector<std::string>* tags) const {
  if (directory_ == nullptr) return {Place::Kind::here};
  Place place = directory_->place_of(name);
  if (place.kind == Place::Kind::absent && tags != nullptr)
    directory_->ask_for(name, settings_.of_stream(name).definition(*tags));
  return place;
}

void Registry::drop(const std::string& name) {
  streams_.erase(name);
  feeds_.erase(name);
}

void Registry::resume(Stream& stream, bool restarts) const {
  const StreamDefinition& had = stream.definition();
  if (restarts) stream.submit({Restart{wanted_for(had, settings_.of_stream(stream.name()))}});
  stream.retune();
  if (had.input == StreamDefinition::Input::readings) stream.submit({Tick{now_ns(), Tick::Kind::restarted}});
}

std::vector<std::string> Registry::revert_conflicting_settings(Settings& wanted) const {
  std::vector<std::string> problems;
  std::size_t bytes = memory_.model_bytes;
  if (wanted.memory_budget < bytes) {
    problems.push_back(
        fmt::format("memory_budget stays, as the models need {}. The next start would be refused",
                    describe_bytes(bytes)));
    wanted.memory_budget = settings_.memory_budget;
  }
  for (const auto& [name, stream] : streams_) {
    const StreamDefinition& had = stream->definition();
    const StreamDefinition asked = wanted_for(had, wanted.of_stream(name));
    const std::size_t had_bytes = model_bytes(had.tag_count(), had.settings);
    const std::size_t asked_bytes = model_bytes(had.tag_count(), asked.settings);
    auto problem = misfit(had, stream->work().model.width, asked);
    if (problem) *problem += fmt::format(". That needs a restart with `--relearn {}`", name);
    if (!problem && asked_bytes > had_bytes)
      problem = memory_refusal(had.tag_count(), asked.settings, {wanted.memory_budget, bytes - had_bytes});
    if (problem) {
      problems.push_back(fmt::format("stream {} keeps its old settings: {}", name, *problem));
      wanted.streams[name] = settings_.of_stream(name);
    } else {
      bytes += asked_bytes - had_bytes;
    }
  }
  return problems;
}

void Registry::retune() {
  memory_.total_bytes = settings_.memory_budget;
  for_each(&Stream::retune);
}

Stream& Registry::open(const std::string& name, const std::vector<std::string>& tags) {
  check_stream_name(name);
  if (const std::string failure = failure_of(name); !failure.empty())
    throw ProtocolError(Refusal::unavailable, failure);
  if (Stream* stream = find(name)) return *stream;
  const StreamDefinition definition = settings_.of_stream(name).definition(tags);
  check_room(name, definition);
  const std::shared_ptr<Feed> waiting = feed(name);
  const std::uint64_t epoch = waiting->first_epoch();
  return add(name,
             {.store = store_ != nullptr ? store_->create(name, retention_of(name)) : StreamStore(),
              .state = std::make_unique<StreamState>(Pipeline(definition, threads_.parallel), epoch, epoch),
              .is_new = true});
}

void Registry::check_room(const std::string& name, const StreamDefinition& definition) const {
  if (streams_.size() >= max_streams) {
    throw ProtocolError(
        Refusal::limit,
        fmt::format("stream {} is refused: the daemon has its limit of {} streams", name, max_streams));
  }
  if (const auto refusal = memory_refusal(definition.tag_count(), definition.settings, memory_)) {
    throw ProtocolError(Refusal::limit, fmt::format("stream {} is refused: {}", name, *refusal));
  }
}

Stream& Registry::add(const std::string& name, StreamStart start) {
  auto its_feed = feed(name, start.state->first_epoch);
  if (added_) threads_.network([this, name] { added_(name); });
  return *(streams_[name] = std::make_unique<Stream>(name, std::move(start), settings_, threads_, memory_,
                                                     std::move(its_feed)));
}

Retention Registry::retention_of(const std::string& name) const {
  const StreamSettings& settings = settings_.of_stream(name);
  return {settings.keep_bytes, settings.keep_for};
}

// A stream that never got a row goes with its last writer, so that a mistyped name or tag claims nothing.
void Registry::release(Stream& stream) {
  if (!stream.has_writers() && !stream.has_events() && stream.is_idle())
    streams_.erase(std::string(stream.name()));
}

std::string Registry::failure_of(const std::string& name) const {
  if (const Stream* stream = find(name)) return stream->failure();
  return unreadable_.contains(name) ? unreadable_.at(name) : "";
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names;
  names.reserve(streams_.size());
  for (const auto& [name, stream] : streams_) names.push_back(name);
  return names;
}

Stream* Registry::find(const std::string& name) const {
  const auto found = streams_.find(name);
  return found != streams_.end() ? found->second.get() : nullptr;
}

std::shared_ptr<Feed> Registry::feed(const std::string& name, std::optional<std::uint64_t> first_epoch) {
  check_stream_name(name);
  if (unreadable_.contains(name)) throw ProtocolError(Refusal::unavailable, unreadable_.at(name));
  std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Feed> feed = feeds_[name].lock();
  if (!feed)
    feeds_[name] = feed = std::make_shared<Feed>(first_epoch ? *first_epoch : draw_first_epoch(),
                                                 settings_.of_stream(name).recent_bytes);
  return feed;
}

void Registry::for_each(void (Stream::*action)()) {
  for (const auto& entry : streams_) attempt("stream " + entry.first, [&] { ((*entry.second).*action)(); });
}

bool Registry::is_idle() const {
  return std::ranges::all_of(streams_, [](const auto& entry) { return entry.second->is_idle(); });
}

bool Registry::is_stuck() const {
  return std::ranges::any_of(streams_, [](const auto& entry) { return entry.second->is_stuck(); });
}

std::vector<std::string> Registry::awaited() const {
  std::vector<std::string> names;
  for (const auto& [name, feed] : feeds_) {
    if (!feed.expired() && feed.lock()->consumers() > 0 && !streams_.contains(name)) names.push_back(name);
  }
  return names;
}

std::vector<StreamStatus> Registry::status() const {
  std::vector<StreamStatus> statuses;
  statuses.reserve(streams_.size());
  for (const auto& [name, stream] : streams_) statuses.push_back(stream->status());
  for (const auto& [name, failure] : unreadable_) statuses.push_back({.name = name, .failure = failure});
  return statuses;
}

}  // namespace mife
