#pragma once

#include <functional>

#include "core/rows/history_sample.h"
#include "daemon/cli/input_table.h"

namespace mife {

// Reads the whole table for the rows that its bins come from: all of them up to 8 million cells, and past
// that a seeded sample. `each` gets every chunk before the sample does.
HistorySample sample_table(InputTable& table,
                           const std::function<void(const TableChunk&, const HistorySample&)>& each);

}  // namespace mife
