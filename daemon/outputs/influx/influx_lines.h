#pragma once

#include "config/output_settings.h"
#include "daemon/outputs/destination.h"

namespace mife {

// Line protocol: a line for each row, and one for each alarm. docs/outputs.md lists the fields.
//
// InfluxDB keeps one point for each series and time. So a line that is sent again changes nothing, an alarm's
// end completes the point of its start, and each further row in a run with one time is put 1 ns later.
void add_influx_lines(const OutputSettings& output, const std::string& stream, const VectorBatch& batch,
                      TimeRun run_before, OutputMessages& lines);

}  // namespace mife
