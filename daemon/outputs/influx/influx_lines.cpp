#include "daemon/outputs/influx/influx_lines.h"

#include <fmt/compile.h>

#include <cmath>

#include "daemon/base/json.h"
#include "daemon/stream/logs/alarm_forms.h"

namespace mife {
namespace {

// Builds lines one after the other in one buffer.
class InfluxLine {
 public:
  void begin(std::string_view series) {
    text_.clear();
    text_.append(series);
    separator_ = ' ';
  }

  // Line protocol has no NaN or infinity, so such a field is left out.
  void real(std::string_view key, std::floating_point auto value) {
    if (std::isfinite(value)) fmt::format_to(field(key), FMT_COMPILE("{}"), value);
  }
  void integer(std::string_view key, std::integral auto value) {
    fmt::format_to(field(key), FMT_COMPILE("{}i"), value);
  }

  // Nor has it a line break within a value, so that becomes the two characters \n.
  void text(std::string_view key, const std::string& value) {
    *field(key) = '"';
    for (const char c : Json::parse(text_of(Json(value))).get<std::string>()) {  // Now it is UTF-8.
      if (c == '\n' || c == '\r') {
        text_.append(std::string_view(c == '\n' ? R"(\\n)" : R"(\\r)"));
        continue;
      }
      if (c == '"' || c == '\\') text_.push_back('\\');
      text_.push_back(c);
    }
    text_.push_back('"');
  }

  std::string end(std::int64_t time_ns) {
    fmt::format_to(fmt::appender(text_), FMT_COMPILE(" {}\n"), time_ns);
    return fmt::to_string(text_);
  }

 private:
  fmt::appender field(std::string_view key) {
    text_.push_back(std::exchange(separator_, ','));
    text_.append(key);
    text_.push_back('=');
    return fmt::appender(text_);
  }

  fmt::memory_buffer text_;
  char separator_ = ' ';
};

// Tags' names are string fields. As InfluxDB's own tags, some could not be written at all.
void add_alarm_fields(const Alarm& alarm, InfluxLine& line) {
  line.integer("active", alarm.end ? 0 : 1);
  line.text("state", std::string(name_of(alarm.state)));
  line.text("kind", std::string(name_of(alarm.kind)));
  line.text("text", describe(alarm));
  line.real("peak_score", alarm.peak_score);
  if (!alarm.tags.empty()) {
    const Alarm::Tag& tag = alarm.tags.front();
    line.text("tag", tag.name);
    line.real("share", tag.share);
    line.real("actual", tag.actual);
    line.real("expected", tag.expected);
  }
  if (!alarm.end) return;
  line.integer("end_row", alarm.end->row);
  if (alarm.end->time_ns) line.integer("end_ms", *alarm.end->time_ns / 1'000'000);  // Grafana's unit.
}

}  // namespace

void add_influx_lines(const OutputSettings& output, const std::string& stream, const VectorBatch& batch,
                      TimeRun run_before, OutputMessages& lines) {
  // The names of streams and measurements have no character that needs an escape.
  const std::string series = fmt::format("{},epoch={},stream={}", output.measurement, batch.epoch, stream);
  const bool has_scores = output.send.scores && !batch.score.empty();
  std::vector<std::string> components(batch.width);
  for (std::size_t i = 0; i < batch.width; ++i) components[i] = fmt::format("z{}", i + 1);
  InfluxLine line;
  TimeRun run = run_before;
  auto alarm = batch.alarms.begin();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::uint64_t row = batch.first_row + i;
    run.add(batch.time_ns.at(i));
    if (output.send.vectors || has_scores) {
      line.begin(series);
      line.integer("row", row);
      if (output.send.vectors) {
        line.integer("model", batch.model);
        for (std::size_t j = 0; j < batch.width; ++j)
          line.real(components[j], batch.values[(i * batch.width) + j]);
        line.real("coverage", batch.coverage[i]);
        line.real("residual", batch.residual[i]);
      }
      if (has_scores) {
        line.real("score", batch.score[i]);
        line.integer("alarm", int{batch.in_alarm[i]});
      }
      const auto later_ns = static_cast<std::int64_t>(run.rows - 1);
      lines.push_back({row, line.end(std::min(run.time_ns, INT64_MAX - later_ns) + later_ns)});
    }
    for (; output.send.alarms && alarm != batch.alarms.end() && alarm->published_row() <= row; ++alarm) {
      line.begin(fmt::format("{}_alarms,id={},stream={}", output.measurement, alarm->start.row, stream));
      add_alarm_fields(*alarm, line);
      lines.push_back({row, line.end(alarm->start.time_ns.value_or(run.time_ns))});
    }
  }
}

}  // namespace mife
