#include "daemon/stream/logs/alarm_forms.h"

#include <fmt/format.h>

#include "daemon/base/dates.h"
#include "daemon/base/json.h"
#include "mife/v1/stream.pb.h"
#include "proto/names.h"
#include "proto/refusal.h"

namespace mife {
namespace {

void encode(const Alarm::Moment& moment, v1::Alarm::Moment& message) {
  message.set_row(moment.row);
  if (moment.time_ns) message.set_time_ns(*moment.time_ns);
}

Alarm::Moment moment_of(const v1::Alarm::Moment& message) {
  return {message.row(), message.has_time_ns() ? std::optional(message.time_ns()) : std::nullopt};
}

Json json_time(std::optional<std::int64_t> time_ns) {
  return time_ns ? Json(iso_time(*time_ns)) : Json();
}

}  // namespace

void encode(const Alarm& alarm, v1::Alarm& message) {
  encode(alarm.start, *message.mutable_start());
  if (alarm.end) encode(*alarm.end, *message.mutable_end());
  encode(alarm.peak, *message.mutable_peak());
  message.set_peak_score(alarm.peak_score);
  message.set_kind(static_cast<v1::Alarm::Kind>(alarm.kind));
  message.set_state(static_cast<v1::Alarm::State>(alarm.state));
  for (const Alarm::Tag& tag : alarm.tags) {
    v1::Alarm::Tag& added = *message.add_tags();
    added.set_name(tag.name);
    added.set_share(tag.share);
    added.set_actual(tag.actual);
    added.set_expected(tag.expected);
    added.mutable_actual_trace()->Add(tag.actual_trace.begin(), tag.actual_trace.end());
    added.mutable_expected_trace()->Add(tag.expected_trace.begin(), tag.expected_trace.end());
  }
  message.set_trace_first_row(alarm.trace_first_row);
  message.mutable_trace_time_ns()->Add(alarm.trace_time_ns.begin(), alarm.trace_time_ns.end());
  message.set_raised_row(alarm.raised_row);
}

Alarm alarm_of(const v1::Alarm& message) {
  if (!v1::Alarm::Kind_IsValid(message.kind()) || !v1::Alarm::State_IsValid(message.state()))
    throw ProtocolError("an alarm is of a kind or in a state that this mife does not know");
  Alarm alarm{.start = moment_of(message.start()),
              .peak = moment_of(message.peak()),
              .peak_score = message.peak_score(),
              .kind = static_cast<Alarm::Kind>(message.kind()),
              .state = static_cast<Alarm::State>(message.state()),
              .trace_first_row = message.trace_first_row(),
              .trace_time_ns = {message.trace_time_ns().begin(), message.trace_time_ns().end()},
              .raised_row = message.raised_row()};
  if (message.has_end()) alarm.end = moment_of(message.end());
  for (const v1::Alarm::Tag& tag : message.tags()) {
    alarm.tags.push_back({tag.name(),
                          tag.share(),
                          tag.actual(),
                          tag.expected(),
                          {tag.actual_trace().begin(), tag.actual_trace().end()},
                          {tag.expected_trace().begin(), tag.expected_trace().end()}});
  }
  return alarm;
}

std::string alarm_json(const Alarm& alarm, std::string_view stream) {
  Json tags = Json::array();
  for (const Alarm::Tag& tag : alarm.tags) {
    tags.push_back({{"tag", tag.name},
                    {"share", tag.share},
                    {"actual", tag.actual},
                    {"expected", tag.expected},
                    {"actual_trace", tag.actual_trace},
                    {"expected_trace", tag.expected_trace}});
  }
  Json times = Json::array();
  for (const std::int64_t time_ns : alarm.trace_time_ns) times.push_back(iso_time(time_ns));
  Json json{{"stream", stream},
            {"id", alarm.start.row},
            {"state", name_of(alarm.state)},
            {"kind", name_of(alarm.kind)},
            {"text", describe(alarm)},
            {"summary", summary_of(alarm)},
            {"start", json_time(alarm.start.time_ns)},
            {"end", alarm.end ? json_time(alarm.end->time_ns) : Json()},
            {"end_row", alarm.end ? Json(alarm.end->row) : Json()},
            {"peak_score", alarm.peak_score},
            {"peak", json_time(alarm.peak.time_ns)},
            {"peak_row", alarm.peak.row},
            {"tags", tags},
            {"trace_first_row", alarm.trace_first_row},
            {"trace_times", times}};
  if (stream.empty()) json.erase("stream");
  return text_of(json);
}

std::string describe(const Alarm& alarm) {
  if (alarm.kind == Alarm::Kind::sensor && !alarm.tags.empty()) {
    const Alarm::Tag& tag = alarm.tags.front();
    return fmt::format("{} disagrees with the other tags: it is {:.6g}, and {:.6g} was expected",
                       in_quotes(tag.name), tag.actual, tag.expected);
  }
  constexpr std::size_t most_named = 3;
  std::vector<std::string> tags;
  for (const Alarm::Tag& tag : std::span(alarm.tags).first(std::min(most_named, alarm.tags.size())))
    tags.push_back(
        fmt::format("{} is {:.6g} ({:.6g} expected)", in_quotes(tag.name), tag.actual, tag.expected));
  return fmt::format("the process has moved: {}", fmt::join(tags, ", "));
}

std::string summary_of(const Alarm& alarm) {
  const auto when = [](const Alarm::Moment& moment) {
    return moment.time_ns ? iso_time(*moment.time_ns) : fmt::format("row {}", moment.row);
  };
  const std::string span = alarm.end ? fmt::format("from {} to {}", when(alarm.start), when(*alarm.end))
                                     : "since " + when(alarm.start);
  return fmt::format("alarm {}, {}, {}, peak {:.1f}: {}", alarm.start.row, name_of(alarm.state), span,
                     alarm.peak_score, describe(alarm));
}

}  // namespace mife
