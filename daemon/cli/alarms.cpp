#include <fmt/core.h>

#include <thread>

#include "daemon/base/json.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/net/http_client.h"
#include "proto/names.h"

namespace mife {
namespace {

void print_alarm(const Json& alarm, bool json) {
  print((json ? text_of(alarm) : alarm.at("summary").get<std::string>()) + "\n");
}

}  // namespace

void print_alarms(const AlarmsOptions& options) {
  check_stream_name(options.stream);
  const auto ask = [&](std::string_view method, const std::string& query) {
    return Json::parse(
        http_request(options.from, method, "/api/v1/streams/" + options.stream + "/alarms" + query));
  };
  if (options.normal)
    return print_alarm(ask("POST", fmt::format("/normal?id={}", *options.normal)), options.json);
  Json list =
      ask("GET", fmt::format("?since_ns={}", std::max<std::int64_t>(options.since_ns.value_or(0), 0)));
  if (options.json && !options.follows) return print(text_of(list.at("alarms")) + "\n");
  if (list.at("alarms").empty()) tell(options.since_ns ? "no alarms since then" : "no alarms");
  for (;;) {
    for (const Json& alarm : list.at("alarms")) print_alarm(alarm, options.json);
    if (!options.follows) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    Patience::keep_trying(Patience().later,
                          [&] { list = ask("GET", "?from_row=" + list.at("next_row").dump()); });
  }
}

}  // namespace mife
