#include "core/assembly/open_rows.h"

#include <algorithm>

namespace mife {

OpenRows::Row& OpenRows::row_at(std::int64_t start_ns, std::int64_t elapsed, bool is_backlog) {
  const auto [entry, is_new] = rows_.try_emplace(start_ns, start_ns, elapsed, elapsed, is_backlog);
  if (is_new && entry != rows_.begin())
    entry->second.readings.reserve(std::prev(entry)->second.readings.size());
  entry->second.last_arrival = std::max(entry->second.last_arrival, elapsed);
  return entry->second;
}

OpenRows::Row OpenRows::take_oldest() {
  Row row = std::move(rows_.extract(rows_.begin()).mapped());
  readings_ -= row.readings.size();
  return row;
}

}  // namespace mife
