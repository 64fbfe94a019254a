#include <fmt/core.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/pace.h"
#include "daemon/table/long_table.h"
#include "proto/client/gateway.h"
#include "proto/framing.h"

namespace mife {
namespace {

std::string send_rows(InputTable& table, const SendOptions& options, Gateway& gateway) {
  std::optional<Pace> pace;
  if (options.rows_per_s) pace.emplace(*options.rows_per_s);
  constexpr std::size_t frame_overhead = 64;
  const std::size_t rows_per_frame =
      (max_frame_bytes - frame_overhead) / (sizeof(double) * (table.tags().size() + 1));
  const std::size_t usual_rows =
      pace ? std::min(pace->rows_per_batch(), table.rows_per_chunk()) : table.rows_per_chunk();
  const std::size_t batch_rows = std::min(options.batch_rows.value_or(usual_rows), rows_per_frame);
  for (TableChunk chunk; table.next(chunk, batch_rows, InputTable::Wait::for_one_row);) {
    if (pace) pace->wait_for(chunk.rows.size());
    gateway.send_rows(chunk.rows.values, chunk.rows.time_ns);
  }
  return fmt::format("{} rows of {} tags", table.rows_read(), table.tags().size());
}

// The stream assembles them, by its own period. For the pace, the readings of one time are a row.
std::string send_readings(LongTable& table, const SendOptions& options, Gateway& gateway) {
  Pace pace(options.rows_per_s.value_or(0));
  std::uint64_t count = 0;
  for (Readings readings; table.read(readings); count += readings.size()) {
    for (std::size_t first = 0, end = 0; first < readings.size(); first = end) {
      end = options.rows_per_s ? std::ranges::upper_bound(readings.time_ns, readings.time_ns[first]) -
                                     readings.time_ns.begin()
                               : readings.size();
      if (options.rows_per_s) pace.wait_for(1);
      gateway.send_readings(std::span(readings.column).subspan(first, end - first),
                            std::span(readings.time_ns).subspan(first, end - first),
                            std::span(readings.value).subspan(first, end - first));
    }
  }
  return fmt::format("{} readings of {} tags", count, table.all_tags().size());
}

}  // namespace

void send(const SendOptions& options) {
  InputTable table(options.table, "sending");
  LongTable* readings = table.in_long_form();
  if (readings != nullptr && !options.table.tags.empty())
    table.fail("is sent as readings, so choose its tags in the stream's settings");
  if (readings == nullptr && options.table.assembly.period.count() > 0)
    table.fail("has a row to a line, which is sent as it is. --period is for the long form");
  Gateway gateway(options.to, options.stream, "mife-send",
                  readings != nullptr ? readings->all_tags() : table.tags(),
                  {.later = options.retry, .report = tell}, options.table.assembly.period);
  gateway.set_normal(options.is_normal);
  const std::string sent =
      readings != nullptr ? send_readings(*readings, options, gateway) : send_rows(table, options, gateway);
  const auto [used, late, is_settled] = gateway.finish(options.is_normal);
  const std::string why = fmt::format(
      "their rows had closed, or their clock is wrong. `mife late --stream {}` prints them", options.stream);
  if (late > 0 && used == 0) table.fail("none of its readings is in a row: " + why);
  tell(fmt::format("sent {} to stream {}", sent, options.stream));
  if (late > 0) tell(fmt::format("{} readings are in no row: {}", late, why));
  if (options.is_normal && !is_settled) {
    table.fail(
        "was sent, but the stream has not settled on it. That takes 60 rows or more of tags that depend on "
        "each other, a stream that is not frozen and, if it had settled before, the right to administer it");
  }
  table.finish();
}

}  // namespace mife
