#include "daemon/stream/input/run_table.h"

#include <algorithm>

namespace mife {

std::uint64_t RunTable::last_sequence(const Run& run) const {
  const auto found = runs_.find(run);
  return found != runs_.end() ? found->second.sequence : 0;
}

bool RunTable::knows_source(const std::string& source) const {
  const auto first = runs_.lower_bound({source, 0});
  return first != runs_.end() && first->first.source == source;
}

void RunTable::advance(const Run& run, std::uint64_t sequence) {
  if (sequence == 0) return;
  Progress& progress = runs_[run];
  progress = {std::max(progress.sequence, sequence), ++requests_};
  if (runs_.size() <= max_runs) return;
  runs_.erase(std::ranges::min_element(runs_, {}, [](const auto& entry) { return entry.second.heard; }));
}

}  // namespace mife
