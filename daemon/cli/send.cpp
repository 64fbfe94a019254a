#include <fmt/core.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/input_table.h"
#include "daemon/cli/pace.h"
#include "proto/client/gateway.h"
#include "proto/framing.h"

namespace mife {

void send(const SendOptions& options) {
  InputTable table(options.table, "sending");
  Gateway gateway(options.to, options.stream, "mife-send", table.tags(),
                  {.later = options.retry, .report = tell});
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
  gateway.flush();
  gateway.wait_for_acknowledgements();
  tell(fmt::format("sent {} rows of {} tags to stream {}", table.rows_read(), table.tags().size(),
                   options.stream));
  table.require_no_faults();
}

}  // namespace mife
