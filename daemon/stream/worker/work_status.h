#pragma once

#include <string>
#include <vector>

#include "core/assembly/assembly_status.h"
#include "core/monitor/monitor_status.h"
#include "core/projection/model_status.h"
#include "core/projection/recent_fit.h"

namespace mife {

// What the worker knew at the end of its last step.
struct WorkStatus {
  std::uint64_t position = 0;
  ModelStatus model;
  std::uint64_t epoch = 0;  // As consumers see it.
  AssemblyStatus assembly;
  std::uint64_t rows_in = 0;
  std::uint64_t rows_out = 0;
  std::size_t open_rows = 0;
  std::vector<std::string> totalisers;
  MonitorStatus monitor;
};

}  // namespace mife
