// One message through line protocol, JSON and Sparkplug, and its readings through the assembler.
#include <google/protobuf/stubs/logging.h>

#include <cstdint>

#include "core/assembly/row_assembler.h"
#include "daemon/inputs/influx/line_protocol.h"
#include "daemon/inputs/mqtt/json_readings.h"
#include "daemon/inputs/mqtt/sparkplug.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mife;
  google::protobuf::SetLogHandler(nullptr);
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::int64_t now_ns = 1'767'225'600'000'000'000;
  RowAssembler assembler(8, {.max_fill = 5});
  const RowAssembler::Sink sink{[](RowBatch&&) {},
                                [](const SourceStatus&, const OpenRows::Reading&, Lateness) {}};
  const auto assemble = [&](Decoded decoded) {
    decoded.readings.arrival_ns = now_ns += 9'000'000'000;
    assembler.take(decoded.readings, sink);
  };
  for (const std::int64_t unit_ns : {1'000'000'000, 1})
    assemble(decode_line_protocol(input, unit_ns, now_ns));
  assembler.take(SourceGone{"", now_ns}, sink);
  assemble(decode_json("t", input, {.tag = "id", .value = "v", .quality = "q", .time = "t"}, now_ns));
  assemble(decode_json("t", input, {.errors = "e", .message_time = "t", .prefix = {"n", "topic"}}, now_ns));
  assemble(decode_number("t", input, now_ns));
  SparkplugDecoder sparkplug;
  assemble(sparkplug.decode("spBv1.0/g/NBIRTH/n", input.substr(0, size / 2), now_ns).decoded);
  for (const char* topic : {"spBv1.0/g/NDATA/n", "spBv1.0/g/DBIRTH/n/d", "spBv1.0/g/NDEATH/n"})
    assemble(sparkplug.decode(topic, input.substr(size / 2), now_ns).decoded);
  sparkplug.decode(input, "", now_ns);
  assembler.take(mife::Flush{}, sink);
  assembler.status();
  return 0;
}
