// Prometheus's text format. Debian's prometheus-cpp would install a web server with it.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daemon/web/findings.h"

namespace mife {
namespace {

using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text_), "# HELP mife_{0} {1}\n# TYPE mife_{0} {2}\n", name, help,
                   name.ends_with("_total") ? "counter" : "gauge");
  }

  void add(const Labels& labels, double value) {
    std::vector<std::string> pairs;
    for (const auto& [key, text] : labels)
      pairs.push_back(fmt::format(
          "{}=\"{}\"", key,
          absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}})));
    fmt::format_to(std::back_inserter(text_), "mife_{}{{{}}} {}\n", name_, fmt::join(pairs, ","), value);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

using Streams = std::vector<StreamStatus>;
using S = const StreamStatus&;

void add_flow(const auto& each) {
  each("rows_in_total", "Rows taken in.", [](S s) { return s.rows_in(); });
  each("rows_published_total", "Rows that have a vector.", [](S s) { return s.rows_published; });
  each("resends_total", "Requests that were ignored as resends.", [](S s) { return s.ingest.resends; });
  each("gaps_total", "Gaps sent to consumers.", [](S s) { return s.gaps; });
  each("checkpoints_total", "Checkpoints saved.", [](S s) { return s.checkpoints; });
  each("tags", "Tags in the stream.", [](S s) { return s.tags; });
  each("consumers", "Connected consumers.", [](S s) { return s.consumers; });
  each("consumer_lag_rows", "Rows by which the slowest consumer is behind.",
       [](S s) { return s.rows_behind; });
  each("buffer_levels", "Levels in the buffer.", [](S s) { return s.levels; });
  each("buffer_bytes", "Bytes in the buffer.", [](S s) { return s.buffered_bytes; });
  each("buffer_levels_chained_total", "Levels added to the buffer.",
       [](S s) { return s.ingest.levels_chained; });
  each("held_requests", "Requests that wait for room.", [](S s) { return s.senders_held; });
  each("waiting_readings", "Readings whose rows are still open.",
       [](S s) { return s.work.assembly.waiting_readings; });
  each("sources_gone", "Sources that have gone.",
       [](S s) { return std::ranges::count(s.work.assembly.sources, true, &SourceStatus::is_gone); });
  each("damage_total", "Damaged stretches found in stored files.", [](S s) { return s.notes.damage.size(); });
  each("healthy", "0 if the stream fails the health check.", [](S s) { return faults_of(s).empty(); });
}

void add_model(const auto& each) {
  each("model_version", "The published version, or 0 while warming up.",
       [](S s) { return s.work.model.version; });
  each("model_epochs_total", "Epochs begun after the first.", [](S s) { return s.work.model.epoch; });
  each("model_components", "The vectors' width.", [](S s) { return s.work.model.width; });
  each("model_settled", "1 once the coordinates are held in place.",
       [](S s) { return s.work.model.settled; });
  each("model_frozen", "1 while the stream is frozen.", [](S s) { return s.work.model.frozen; });
  each("model_held", "1 while the learned model is held back.", [](S s) { return s.work.model.withheld; });
  each("model_drifted", "1 while the drift is past max_drift and a new model is advised.",
       [](S s) { return s.work.model.drifted; });
  each("model_drift_ratio",
       "How far the learned model is from the anchor, or until then from the epoch's first.",
       [](S s) { return s.drift(); });
  each("stale_tags", "Tags with no value or no change in the latest rows.",
       [](S s) { return s.fit.stale_count; });
}

void add_alarms(const auto& each, Exposition& out, const Streams& streams) {
  each("alarms_total", "Alarms raised.", [](S s) { return s.work.monitor.alarms; });
  each("alarm_active", "1 while the stream is in alarm.", [](S s) { return s.work.monitor.is_in_alarm(); });
  each("watched_tags", "Tags that the monitor watches, or 0 while it has no limit.",
       [](S s) { return s.work.monitor.watched_tags; });
  out.begin("score", "The last row's score, which is 1 at the limit.");
  for (S s : streams) {
    if (const auto& score = s.work.monitor.score) out.add({{"stream", s.name}}, *score);
  }
  out.begin("alarm_share_ratio", "A tag's share of the blame for the active alarm.");
  for (S s : streams) {
    const auto& alarm = s.work.monitor.last_alarm;
    if (!alarm || !s.work.monitor.is_in_alarm()) continue;
    for (const Alarm::Tag& tag : alarm->tags) out.add({{"stream", s.name}, {"tag", tag.name}}, tag.share);
  }
}

void add_fit(Exposition& out, const Streams& streams) {
  out.begin("variance_held_ratio", "The share of the latest rows' variance that the vectors hold.");
  for (S s : streams) {
    if (std::isfinite(s.fit.explained_variance)) out.add({{"stream", s.name}}, s.fit.explained_variance);
  }
  out.begin("residual", "The mean residual published for the latest rows. The learned rows average 1.");
  for (S s : streams) {
    if (std::isfinite(s.fit.residual)) out.add({{"stream", s.name}}, s.fit.residual);
  }
  // On normal rows the leading tags change all the time, and each would be a new series.
  constexpr double least_share = 0.2;
  out.begin("residual_share_ratio", "A tag's share of that residual, if it is over a fifth.");
  for (S s : streams) {
    for (const auto& [tag, share] : s.fit.contributors) {
      if (share > least_share) out.add({{"stream", s.name}, {"tag", tag}}, share);
    }
  }
}

void add_outputs(Exposition& out, const Streams& streams) {
  using O = const OutputStatus&;
  const auto each = [&](std::string_view name, std::string_view help,
                        const std::function<double(O)>& value_of) {
    out.begin(name, help);
    for (S s : streams) {
      for (const auto& [output, status] : s.outputs)
        out.add({{"stream", s.name}, {"output", output}}, value_of(status));
    }
  };
  each("output_lag_rows", "Rows that an output has yet to deliver.", &OutputStatus::lag_rows);
  each("output_lag_seconds", "For how long the oldest of those has waited.", &OutputStatus::lag_s);
  each("output_failing", "1 if an output's last try failed.", &OutputStatus::is_failing);
  each("output_failures_total", "Tries that failed.", &OutputStatus::failures);
  each("output_sent_total", "Messages that the peer has acknowledged.", &OutputStatus::sent);
  each("output_lost_rows_total", "Rows that were no longer kept when their turn came.",
       [](O o) { return o.position.lost_rows; });
  each("output_rejected_total", "Messages that the peer rejected, and that were given up.",
       [](O o) { return o.position.rejected; });
}

void add_reasons(Exposition& out, const DaemonStatus& status) {
  out.begin("holds_total", "Requests that had to wait for room.");
  for (S s : status.streams) {
    out.add({{"stream", s.name}, {"reason", "below_rate_threshold"}},
            static_cast<double>(s.ingest.held_slow));
    out.add({{"stream", s.name}, {"reason", "at_max_levels"}}, static_cast<double>(s.ingest.held_at_cap));
  }
  out.begin("unused_readings_total", "Readings or messages that are in no row.");
  for (S s : status.streams) {
    std::map<std::string_view, std::uint64_t> counts;
    for (const std::string_view reason : lateness_names) counts[reason] = 0;
    for (const auto& [source, reasons] : s.notes.unused) {
      for (const auto& [reason, unused] : reasons) counts[reason] += unused.count;
    }
    for (const auto& [reason, count] : counts)
      out.add({{"stream", s.name}, {"reason", reason}}, static_cast<double>(count));
  }
  out.begin("refusals_total", "Connections and requests that were refused.");
  for (const Refusals& port : status.ports) {
    for (std::size_t reason = 0; reason < refusal_names.size(); ++reason)
      out.add({{"port", port.port}, {"reason", refusal_names[reason]}},
              static_cast<double>(port.by_reason[reason].count));
  }
}

}  // namespace

std::string metrics_text(const DaemonStatus& status) {
  Exposition out;
  out.begin("build_info", "The daemon's version.");
  out.add({{"version", MIFE_VERSION}}, 1);
  const auto each = [&](std::string_view name, std::string_view help, const auto& value_of) {
    out.begin(name, help);
    for (S stream : status.streams) out.add({{"stream", stream.name}}, static_cast<double>(value_of(stream)));
  };
  add_flow(each);
  add_model(each);
  add_alarms(each, out, status.streams);
  add_fit(out, status.streams);
  add_outputs(out, status.streams);
  add_reasons(out, status);
  if (status.cluster) {
    const Labels node{{"node", status.cluster->self}};
    out.begin("cluster_nats_up", "1 while this daemon can keep its leases.");
    out.add(node, status.cluster->problem.empty() ? 1 : 0);
    out.begin("cluster_members", "Daemons in the roster.");
    out.add(node, static_cast<double>(status.cluster->nodes.size()));
    out.begin("cluster_streams_taken_total", "Streams that this daemon has taken up.");
    out.add(node, static_cast<double>(status.cluster->streams_taken));
  }
  return out.take();
}

}  // namespace mife
