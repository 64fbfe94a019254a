#include "daemon/stream/writer.h"

#include <fmt/core.h>

#include "daemon/base/throttled_log.h"
#include "daemon/stream/announce.h"
#include "proto/names.h"
#include "proto/refusal.h"

namespace mife {
namespace {

void rename(std::vector<std::string>& tags, const StreamSettings& settings) {
  if (settings.rename.empty()) return;
  for (std::string& tag : tags) {
    std::string name = renamed(settings.rename, tag);
    if (name.size() <= max_name_bytes) tag = std::move(name);
  }
}

Writer::Connection with_new_names(Writer::Connection connection, const StreamSettings& settings) {
  rename(connection.tags, settings);
  std::set<std::string_view> names;
  for (const std::string& tag : settings.rename.empty() ? std::span<std::string>() : connection.tags) {
    if (!names.insert(tag).second)
      throw ProtocolError(Refusal::misfit,
                          "the stream's `rename` gives two of these tags the name " + in_quotes(tag));
  }
  return connection;
}

}  // namespace

Writer::Writer(Registry& registry, const std::string& stream, Connection connection)
    : registry_(registry),
      connection_(with_new_names(std::move(connection), registry.settings().of_stream(stream))),
      stream_(registry.open(stream, connection_.tags)) {
  if (const Run& run = connection_.run; run.number != 0) {
    for (const Writer* other : stream_.writers_) {
      if (other->connection_.run == run) other->connection_.replaced();
    }
    stream_.sequencer_.release(run);
  }
  stream_.writers_.insert(this);
}

Writer::~Writer() {
  stream_.writers_.erase(this);
  const bool has_twin = std::ranges::any_of(stream_.writers_, [this](const Writer* other) {
    return other->connection_.source == connection_.source;
  });
  if (input_ == Input::readings && !has_twin && !is_to_stay_)
    stream_.submit({SourceGone{connection_.source, now_ns()}});
  registry_.release(stream_);
}

std::span<const std::uint32_t> Writer::columns_for(Input input) {
  if (input_ == input) return columns_;
  if (input == Input::readings) check_period();
  if (input_ != Input::undecided) {
    claim(input);
    input_ = input;
    return columns_;
  }
  if (input == Input::rows && stream_.definition().input != Input::readings) check_whole_rows();
  claim(input);
  Catalogue::Match matched = match(connection_.tags);
  if (!matched.refusal.empty())
    throw ProtocolError(Refusal::limit, "the new tags are refused: " + matched.refusal);
  if (std::ranges::count(matched.columns, no_column) == std::ssize(connection_.tags))
    throw ProtocolError(Refusal::misfit, "the stream's settings choose none of these tags");
  std::vector<std::string>().swap(connection_.tags);
  input_ = input;
  return columns_ = std::move(matched.columns);
}

// One gateway may come back with more tags, or a few less. Two with different tags would make rows that are
// half empty.
void Writer::check_whole_rows() const {
  const Run& run = connection_.run;
  const StreamDefinition& definition = stream_.definition();
  const std::vector<std::string> lacking = stream_.catalogue_.lacking_in(connection_.tags);
  const bool has_new = stream_.catalogue_.has_new(connection_.tags);
  const bool is_shared = std::ranges::any_of(stream_.writers_, [&](const Writer* other) {
    const Run& theirs = other->connection_.run;
    return other->input_ == Input::rows && theirs != run &&
           (run.source.empty() || theirs.source != run.source);
  });
  const bool is_a_return =
      stream_.sequencer_.runs().knows_source(run.source) && 2 * lacking.size() < definition.tag_count();
  if ((!lacking.empty() && (is_shared || !is_a_return)) || (has_new && is_shared)) {
    throw ProtocolError(
        Refusal::misfit,
        fmt::format("{}. Rows must hold all of a stream's tags. Sources that each hold some of them send "
                    "Readings instead",
                    lacking.empty() ? "another gateway sends this stream's Rows with other tags"
                                    : "Hello lacks the stream's tag " + in_quotes(lacking[0])));
  }
  if (const auto refusal = width_refusal(definition.tag_count(), definition.settings); refusal && !has_new)
    throw ProtocolError(Refusal::misfit, *refusal);
}

void Writer::check_period() const {
  const auto set = stream_.definition().assembly.period;
  const std::chrono::duration<double> period =
      set.count() > 0 ? set : stream_.work().assembly.period.value_or(connection_.period);
  if (connection_.period.count() == 0 || period == connection_.period) return;
  throw ProtocolError(
      Refusal::misfit,
      fmt::format("the stream has a row for every {:g} s. Only its settings can change that period",
                  period.count()));
}

void Writer::ask_outcome(const std::function<void(FlushOutcome)>& tell) {
  const auto read = [tell, source = connection_.source](const StreamState& state) -> Task {
    const std::vector<SourceStatus> sources = state.pipeline.assembler().status().sources;
    const auto found = std::ranges::find(sources, source, &SourceStatus::name);
    FlushOutcome outcome = found != sources.end() ? found->flushed : FlushOutcome();
    const ModelStatus model = state.pipeline.status();
    outcome.is_settled = model.settled && !model.withheld && !model.frozen;
    return [tell, outcome] { tell(outcome); };
  };
  stream_.ask({read, [tell](const std::string& /*failure*/) { tell({}); }},
              Stream::When::after_what_is_acknowledged);
}

bool Writer::is_too_far_ahead(const std::string& source) const {
  constexpr std::size_t bytes_per_reading = 20;
  const AssemblyStatus& assembly = stream_.work().assembly;
  return assembly.awaited && assembly.awaited != source &&
         assembly.readings_ahead + (stream_.sequencer_.buffer().bytes() / bytes_per_reading) >
             OpenRows::max_readings / 2;
}

std::optional<std::string> Writer::wrong_unit(std::int64_t time_ns) const {
  const auto unit_ns = likely_unit_ns(time_ns, now_ns());
  const bool is_in_1970 = stream_.work().assembly.newest_ns.value_or(INT64_MAX) < wrong_clock_ns;
  return unit_ns && !is_in_1970 ? std::optional(describe_time_unit(*unit_ns)) : std::nullopt;
}

Catalogue::Match Writer::match(std::span<const std::string> names) {
  Catalogue::Match matched = stream_.catalogue_.match(names);
  if (!matched.added.names.empty()) stream_.submit({matched.added});
  return matched;
}

void Writer::write(Event event, std::uint64_t sequence, Sequencer::Replies replies) {
  stream_.submit({std::move(event), connection_.run, sequence}, std::move(replies));
}

void Writer::write(Decoded decoded, const std::function<void(const std::string&)>& durable) {
  Readings& readings = decoded.readings;
  if (readings.size() > 0) claim(Input::readings);
  rename(decoded.names, registry_.settings().of_stream(stream_.name()));
  const Catalogue::Match matched = match(decoded.names);
  const std::string& refusal = matched.refusal;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const std::uint32_t column = matched.columns[readings.column[i]];
    if (column == no_column) {
      const bool is_refused =
          !refusal.empty() && stream_.catalogue_.is_chosen(decoded.names[readings.column[i]]);
      decoded.pass_over(is_refused ? "too_many_tags" : "not_chosen");
      continue;
    }
    readings.column[kept] = column;
    readings.time_ns[kept] = readings.time_ns[i];
    readings.value[kept++] = readings.value[i];
  }
  readings.column.resize(kept);
  readings.time_ns.resize(kept);
  readings.value.resize(kept);
  for (const auto& [reason, count] : decoded.unused) stream_.count_unused(readings.source, reason, count);
  if (!refusal.empty())
    warn_throttled(fmt::format("stream {}: new tags are refused: {}", stream_.name(), refusal));
  if (kept == 0) return durable(refusal);
  readings.arrival_ns = now_ns();
  write(std::move(readings), 0, {.durable = [durable, refusal] { durable(refusal); }});
}

std::optional<std::string> Writer::holding_back() const {
  return stream_.is_holding_back() ? std::optional(stream_.disk_problem()) : std::nullopt;
}

bool Writer::has_heard_from(const std::string& source) const {
  return std::ranges::any_of(stream_.work().assembly.sources, [&](const SourceStatus& known) {
    return known.name == source || known.name.starts_with(source + "/");
  });
}

void Writer::check_stream() const {
  if (!stream_.failure().empty()) throw ProtocolError(Refusal::unavailable, stream_.failure());
}

}  // namespace mife
