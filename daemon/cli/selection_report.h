#pragma once

#include <string>
#include <vector>

#include "core/selection/selection.h"
#include "daemon/cli/commands.h"

namespace mife {

struct SelectionReport {
  Selection selection;
  std::vector<std::string> tags;
  std::vector<std::string> classes;
  std::uint64_t rows = 0;
  std::vector<std::size_t> delays;  // In rows: one per tag, or none at all.
  std::optional<std::chrono::duration<double>> period;
};

// As a table, as JSON, or as the line for a stream's settings.
void print_selection(const SelectionReport& report, const SelectOptions& options);

}  // namespace mife
