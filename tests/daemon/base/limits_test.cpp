#include "daemon/base/limits.h"
#include "config/output_settings.h"
#include "core/monitor/alarm_record.h"

#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "config/model_file.h"
#include "core/assembly/open_rows.h"
#include "core/assembly/sources.h"
#include "daemon/base/frame_gate.h"
#include "daemon/base/inflate.h"
#include "daemon/inputs/mqtt/json_readings.h"
#include "daemon/stream/input/run_table.h"
#include "daemon/table/line_reader.h"
#include "proto/framing.h"
#include "proto/names.h"

namespace mife {
namespace {

std::vector<std::pair<std::string, std::size_t>> documented_limits() {
  const std::map<std::string, std::size_t> units{
      {"", 1}, {" s", 1}, {" KiB", 1U << 10U}, {" MiB", 1U << 20U}};
  std::istringstream lines(read_whole_file(MIFE_SOURCE_DIR "/docs/limits.md", 1U << 20U));
  std::vector<std::pair<std::string, std::size_t>> limits;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find(" | ") + 3;
    if (!line.starts_with("| ") || line.starts_with("| What")) continue;
    std::string cell = line.substr(start, line.find(" |", start) - start);
    std::erase(cell, ',');
    std::size_t digits = 0;
    const std::size_t number = std::stoul(cell, &digits);
    limits.emplace_back(line, number * units.at(cell.substr(digits)));
  }
  return limits;
}

TEST(Limits, TheDocumentStatesThoseOfTheCode) {
  const std::vector<std::pair<std::string, std::size_t>> limits{
      {"A frame", max_frame_bytes},
      {"gzipped", max_inflated_bytes},
      {"`Hello`", max_hello_bytes},
      {"`Subscribe`", max_subscribe_bytes},
      {"MQTT", max_mqtt_message_bytes},
      {"JSON", max_json_depth},
      {"model file", max_model_file_bytes},
      {"A line", LineReader::max_line_bytes},
      {"Tags", max_tags},
      {"source's name", max_name_bytes},
      {"stream's name", max_stream_name_bytes},
      {"a daemon", max_streams},
      {"a cluster", max_cluster_streams},
      {"Outputs", max_outputs},
      {"Connections", max_sessions},
      {"handshake", greeting_patience.count()},
      {"first request", first_request_patience.count()},
      {"finish a frame", frame_patience.count()},
      {"take nothing", stall_patience.count()},
      {"an owner", owner_patience.count()},
      {"Runs", RunTable::max_runs},
      {"Sources", Sources::max_sources},
      {"Readings", OpenRows::max_readings},
      {"Alarms", AlarmRecord::most_alarms},
      {"its monitor", max_model_file_bytes},
      {"Large frames", FrameGate::capacity_bytes}};
  const auto documented = documented_limits();
  ASSERT_EQ(documented.size(), limits.size());
  for (std::size_t row = 0; row < limits.size(); ++row) {
    EXPECT_NE(documented[row].first.find(limits[row].first), std::string::npos) << documented[row].first;
    EXPECT_EQ(documented[row].second, limits[row].second) << documented[row].first;
  }
}

}  // namespace
}  // namespace mife
