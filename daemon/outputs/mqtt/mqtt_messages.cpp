#include "daemon/outputs/mqtt/mqtt_messages.h"

#include <fmt/compile.h>

#include <cmath>

#include "daemon/base/dates.h"
#include "daemon/stream/logs/alarm_forms.h"

namespace mife {
namespace {

// Not through nlohmann, which would print each float with a double's 17 digits.
void add_json_number(std::string_view before, float value, fmt::memory_buffer& text) {
  text.append(before);
  if (!std::isfinite(value)) return text.append(std::string_view("null"));
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), value);
}

// The epoch is text, since JavaScript would round it as a number.
void add_vector_members(const VectorBatch& batch, std::size_t index, fmt::memory_buffer& text) {
  fmt::format_to(fmt::appender(text), FMT_COMPILE(R"("epoch":"{}","model":{},"vector":[)"), batch.epoch,
                 batch.model);
  for (std::size_t i = 0; i < batch.width; ++i)
    add_json_number(i > 0 ? "," : "", batch.values[(index * batch.width) + i], text);
  add_json_number(R"(],"coverage":)", batch.coverage[index], text);
  add_json_number(R"(,"residual":)", batch.residual[index], text);
  text.push_back('}');
}

void add_score_members(const VectorBatch& batch, std::size_t index, fmt::memory_buffer& text) {
  add_json_number(R"("score":)", batch.score[index], text);
  text.append(std::string_view(batch.in_alarm[index] != 0 ? R"(,"alarm":1})" : R"(,"alarm":0})"));
}

}  // namespace

void add_mqtt_messages(const OutputSettings& output, const std::string& stream, const VectorBatch& batch,
                       OutputMessages& messages) {
  const std::string vector_topic = output.topic_of(stream, "vectors");
  const std::string score_topic = output.topic_of(stream, "scores");
  const bool has_scores = output.send.scores && !batch.score.empty();
  fmt::memory_buffer text;
  auto alarm = batch.alarms.begin();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::uint64_t row = batch.first_row + i;
    text.clear();
    // A stream's name has no character that needs an escape.
    if (output.send.vectors || has_scores)
      fmt::format_to(fmt::appender(text), FMT_COMPILE(R"({{"stream":"{}","row":{},"time":"{}",)"), stream,
                     row, iso_time(batch.time_ns.at(i)));
    const std::size_t head_bytes = text.size();
    if (output.send.vectors) {
      add_vector_members(batch, i, text);
      messages.push_back({row, fmt::to_string(text), vector_topic});
    }
    if (has_scores) {
      text.resize(head_bytes);
      add_score_members(batch, i, text);
      messages.push_back({row, fmt::to_string(text), score_topic});
    }
    for (; output.send.alarms && alarm != batch.alarms.end() && alarm->published_row() <= row; ++alarm)
      messages.push_back({row, alarm_json(*alarm, stream), output.topic_of(stream, "alarms")});
  }
}

}  // namespace mife
