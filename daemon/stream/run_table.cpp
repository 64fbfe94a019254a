#include "daemon/stream/run_table.h"

#include <algorithm>

namespace mife {

std::uint64_t RunTable::last_sequence(const Run& run) const {
  const auto found = runs_.find(run);
  return found != runs_.end() ? found->second.sequence : 0;
}

void RunTable::accept(const Run& run, std::uint64_t sequence) {
  runs_[run] = {sequence, ++requests_};
  if (runs_.size() <= max_runs) return;
  runs_.erase(std::ranges::min_element(runs_, {}, [](const auto& entry) { return entry.second.heard; }));
}

}  // namespace mife
