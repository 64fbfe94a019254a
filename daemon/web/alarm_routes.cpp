#include "config/values.h"
#include "daemon/base/json.h"
#include "daemon/stream/logs/alarm_forms.h"
#include "daemon/web/stream_routes.h"

namespace mife {

void get_alarms(const StreamCall& call) {
  const auto since_ns =
      static_cast<std::int64_t>(parse_count(call.request.parameter("since_ns", "0"), 0, INT64_MAX));
  const std::uint64_t from_row = parse_count(call.request.parameter("from_row", "0"), 0, UINT64_MAX);
  call.answer(Stream::When::after_what_is_acknowledged, [since_ns, from_row](const StreamState& state) {
    Json alarms = Json::array();
    for (const Alarm& alarm : state.pipeline.monitor().record().alarms()) {
      const bool is_earlier = since_ns > 0 && alarm.end && alarm.end->time_ns < since_ns;
      if (!is_earlier && alarm.published_row() >= from_row)
        alarms.push_back(Json::parse(alarm_json(alarm, "")));
    }
    return HttpReply::json(text_of({{"next_row", state.pipeline.windows().rows_out()}, {"alarms", alarms}}));
  });
}

void post_normal(const StreamCall& call) {
  const std::uint64_t id = parse_count(call.request.parameter("id", ""), 0, UINT64_MAX);
  Request submitted{MarkNormal{id}};
  submitted.afterwards = call.query([id](const StreamState& state) {
    if (const std::string& refusal = state.pipeline.refusal(); !refusal.empty())
      return HttpReply{409, refusal + "\n"};
    const std::vector<Alarm>& alarms = state.pipeline.monitor().record().alarms();
    const auto marked = std::ranges::find(alarms, id, [](const Alarm& alarm) { return alarm.start.row; });
    return HttpReply::json(alarm_json(*marked, ""));
  });
  call.stream.submit(std::move(submitted));
}

}  // namespace mife
