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

std::vector<OpenRows::Reading> OpenRows::take_those(std::int64_t start_ns,
                                                    const std::function<bool(const Reading&)>& is_meant) {
  std::vector<Reading> taken;
  for (auto row = rows_.lower_bound(start_ns); row != rows_.end();) {
    std::ranges::copy_if(row->second.readings, std::back_inserter(taken), is_meant);
    readings_ -= std::erase_if(row->second.readings, is_meant);
    row = row->second.readings.empty() ? rows_.erase(row) : std::next(row);
  }
  return taken;
}

}  // namespace mife
