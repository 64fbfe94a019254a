#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "daemon/base/clock.h"
#include "daemon/base/dates.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/vector_printer.h"
#include "daemon/stream/logs/chunk.h"
#include "proto/client/consumer.h"

namespace mife {
namespace {

constexpr std::uint64_t endless = std::numeric_limits<std::uint64_t>::max();

v1::Subscribe subscription_of(const TailOptions& options) {
  v1::Subscribe request;
  request.set_stream(options.stream);
  if (options.start) request.set_from_row(*options.start);
  if (options.since_ns) request.set_since_ns(*options.since_ns);
  // Unlike row 0, the earliest time starts with what is kept and reports no gap.
  if (!options.start && !options.since_ns && (options.until_ns || options.until_now))
    request.set_since_ns(std::numeric_limits<std::int64_t>::min());
  return request;
}

// On a connection of its own, since a heartbeat on the other may have waited in a buffer for long.
std::uint64_t rows_so_far(const TailOptions& options, const Patience& patience) {
  return Consumer(options.from, options.stream, std::nullopt, patience).next().heartbeat().next_row();
}

std::size_t rows_before(const VectorBatch& batch, std::optional<std::int64_t> until_ns) {
  if (!until_ns) return batch.size();
  const auto is_past = [until = *until_ns](std::int64_t time_ns) { return time_ns >= until; };
  return std::ranges::find_if(batch.time_ns, is_past) - batch.time_ns.begin();
}

void tell_wait(const TailOptions& options, const v1::Subscribe& position) {
  if (position.has_since_ns() && options.since_ns) {
    tell(fmt::format("waiting for stream {} to reach {}", options.stream, iso_time(*options.since_ns)));
  } else {
    tell(fmt::format("waiting for row {} of stream {}", position.from_row(), options.stream));
  }
}

}  // namespace

void tail(const TailOptions& options) {
  const Patience patience{.later = options.retry, .report = tell};
  Consumer consumer(options.from, subscription_of(options), patience);
  const v1::Subscribe& position = consumer.position();
  VectorPrinter printer;
  if (options.scores) printer.add_scores();
  bool has_begun = false;
  std::uint64_t end_row = endless;
  for (std::uint64_t left = options.count.value_or(endless); left > 0;) {
    // A stream that has stopped, or lags behind the clock, may never bring the row that ends it.
    if (end_row == endless && (options.until_now || (options.until_ns && now_ns() >= *options.until_ns)))
      end_row = rows_so_far(options, {patience.later, patience.later, patience.report});
    if (position.from_row() >= end_row) break;
    const v1::Publication& publication = consumer.next();
    if (publication.has_vectors()) {
      const VectorBatch batch = batch_of(publication.vectors());
      const auto rows =
          std::min<std::uint64_t>({rows_before(batch, options.until_ns), left, end_row - batch.first_row});
      if (rows > 0) printer.print_rows(batch, rows);
      left = rows < batch.size() ? 0 : left - rows;
      has_begun = true;
    } else if (publication.has_gap()) {
      const v1::Gap& gap = publication.gap();
      tell(fmt::format("gap: rows {} to {} are no longer kept", gap.first_row(),
                       gap.first_row() + gap.rows() - 1));
      has_begun = true;
    } else if (publication.has_heartbeat() && end_row == endless &&
               position.from_row() >= publication.heartbeat().next_row() && !std::exchange(has_begun, true)) {
      tell_wait(options, position);
    }
  }
}

}  // namespace mife
