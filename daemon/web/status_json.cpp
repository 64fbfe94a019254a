#include "daemon/base/json.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "daemon/web/findings.h"

namespace mife {
namespace {

Json json_of(const std::vector<Finding>& findings) {
  constexpr std::array levels{"info", "warning", "error"};
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"code", finding.code},
                    {"level", levels.at(static_cast<std::size_t>(finding.level))},
                    {"text", finding.text}});
  }
  return list;
}

Json json_of(const RecentFit& fit) {
  if (fit.rows == 0) return {};
  Json contributors = Json::array();
  for (const auto& [tag, share] : fit.contributors) contributors.push_back({{"tag", tag}, {"share", share}});
  return {{"rows", fit.rows},
          {"variance_held", fit.explained_variance},
          {"residual", fit.residual},
          {"contributors", contributors},
          {"stale_tags", fit.stale_tags},
          {"stale_count", fit.stale_count}};
}

Json json_of(const UnusedCounts& counts) {
  Json json = Json::object();
  for (const auto& [source, reasons] : counts) {
    for (const auto& [reason, unused] : reasons) json[source][reason] = unused.count;
  }
  return json;
}

Json json_of(const OutputStatuses& outputs) {
  Json json = Json::object();
  for (const auto& [name, output] : outputs) {
    json[name] = {{"failing", output.is_failing},
                  {"row", output.position.row},
                  {"stored_row", output.stored_row ? Json(*output.stored_row) : Json()},
                  {"lag_rows", output.lag_rows},
                  {"lag_s", output.lag_s},
                  {"sent", output.sent},
                  {"failures", output.failures},
                  {"lost_rows", output.position.lost_rows},
                  {"rejected", output.position.rejected},
                  {"last_error", output.last_error}};
  }
  return json;
}

Json json_seconds(std::optional<std::chrono::nanoseconds> time) {
  return time ? Json(std::chrono::duration<double>(*time).count()) : Json();
}

// The outcomes add up to the readings.
Json json_of(const SourceStatus& source) {
  Json outcomes{{"in_rows", source.in_rows()},
                {"waiting", source.waiting},
                {"repeated", source.repeated},
                {"carried", source.carried},
                {"thinned", source.thinned}};
  for (std::size_t reason = 0; reason < lateness_names.size(); ++reason)
    outcomes[std::string(lateness_names[reason])] = source.late[reason];
  return {{"name", source.name},  {"gone", source.is_gone}, {"readings", source.readings},
          {"outcomes", outcomes}, {"late", source.is_late}, {"polls", source.poll_ns > 0}};
}

Json json_of(const MonitorStatus& monitor) {
  if (!monitor.is_on) return {};
  return {{"watched_tags", monitor.watched_tags},
          {"normal_rows", monitor.normal_rows},
          {"score", monitor.score ? Json(*monitor.score) : Json()},
          {"in_alarm", monitor.is_in_alarm()},
          {"alarms", monitor.alarms},
          {"last_alarm", monitor.last_alarm ? Json::parse(alarm_json(*monitor.last_alarm, "")) : Json()}};
}

Json model_of(const StreamStatus& stream) {
  const ModelStatus& model = stream.work.model;
  return {{"method", name_of(stream.settings.method)},
          {"version", model.version},
          {"epoch", std::to_string(stream.work.epoch)},  // As a number, JavaScript would round it.
          {"width", model.width},
          {"provisional", model.provisional},
          {"settled", model.settled},
          {"frozen", model.frozen},
          {"held", model.withheld},
          {"drifted", model.drifted},
          {"drift", stream.drift()},
          {"gain", model.gain},
          {"max_drift", stream.settings.max_drift}};
}

Json json_of(const StreamStatus& stream) {
  const AssemblyStatus& assembly = stream.work.assembly;
  Json sources = Json::array();
  for (const SourceStatus& source : assembly.sources) sources.push_back(json_of(source));
  return {{"name", stream.name},
          {"state", state_of(stream)},
          {"findings", json_of(findings_of(stream))},
          {"tags", stream.tags},
          {"window", stream.work.model.window},
          {"rows_in", stream.rows_in()},
          {"rows_published", stream.rows_published},
          {"resends", stream.ingest.resends},
          {"consumers", stream.consumers},
          {"rows_behind", stream.rows_behind},
          {"gaps", stream.gaps},
          {"checkpoints", stream.checkpoints},
          {"damage", stream.notes.damage},
          {"totalisers", stream.work.totalisers},
          {"sources", sources},
          {"mqtt", stream.notes.subscriptions},
          {"outputs", json_of(stream.outputs)},
          {"unused", json_of(stream.notes.unused)},
          {"waiting_readings", assembly.waiting_readings},
          {"period_s", json_seconds(stream.takes_readings ? assembly.period : std::nullopt)},
          {"suggested_period_s", json_seconds(assembly.better_period)},
          {"buffer",
           {{"levels", stream.levels},
            {"max_levels", stream.buffer.max_levels},
            {"peak_levels", stream.ingest.peak_levels},
            {"level_bytes", stream.buffer.level_bytes},
            {"bytes", stream.buffered_bytes},
            {"senders_held", stream.senders_held},
            {"held_slow", stream.ingest.held_slow},
            {"held_at_cap", stream.ingest.held_at_cap}}},
          {"model", model_of(stream)},
          {"monitor", json_of(stream.work.monitor)},
          {"recent", json_of(stream.fit)}};
}

Json json_of(const ClusterStatus& cluster) {
  Json json{{"nodes", Json::array()}, {"streams", Json::array()}};
  for (const auto& [name, http, cost, budget, is_self] : cluster.nodes)
    json["nodes"].push_back(
        {{"name", name}, {"http", http}, {"cost", cost}, {"budget", budget}, {"self", is_self}});
  for (const ClusterStatus::Ownership& owned : cluster.streams)
    json["streams"].push_back({{"name", owned.stream}, {"owner", owned.owner}, {"heir", owned.heir}});
  return json;
}

}  // namespace

std::string status_json(const DaemonStatus& status) {
  Json streams = Json::array();
  for (const StreamStatus& stream : status.streams) {
    streams.push_back(json_of(stream));
    if (status.cluster) streams.back()["owner"] = status.cluster->self;
  }
  Json json{
      {"version", MIFE_VERSION}, {"findings", json_of(findings_of(status))}, {"streams", std::move(streams)}};
  if (status.cluster) json["cluster"] = json_of(*status.cluster);
  return text_of(json);
}

}  // namespace mife
