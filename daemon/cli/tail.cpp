#include <fmt/core.h>

#include <limits>

#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/logs/chunk.h"
#include "proto/client/consumer.h"

namespace mife {

void tail(const TailOptions& options) {
  Consumer consumer(options.from, options.stream, options.start, {.later = options.retry, .report = tell});
  VectorPrinter printer;
  bool subscribed = false;
  for (std::uint64_t left = options.count.value_or(std::numeric_limits<std::uint64_t>::max()); left > 0;) {
    const v1::Publication& publication = consumer.next();
    if (publication.has_vectors()) {
      const VectorBatch batch = batch_of(publication.vectors());
      const std::size_t rows = std::min<std::uint64_t>(batch.size(), left);
      printer.print_rows(batch, rows);
      left -= rows;
    } else if (publication.has_gap()) {
      const v1::Gap& gap = publication.gap();
      tell(fmt::format("gap: rows {} to {} are no longer kept", gap.first_row(),
                       gap.first_row() + gap.rows() - 1));
    } else if (publication.has_heartbeat() && !std::exchange(subscribed, true)) {
      const std::uint64_t next_row = publication.heartbeat().next_row();
      const std::uint64_t start = options.start.value_or(next_row);
      if (start >= next_row) tell(fmt::format("waiting for row {} of stream {}", start, options.stream));
    }
  }
}

}  // namespace mife
