#pragma once

#include <cstddef>
#include <functional>

#include "core/mi/binning.h"
#include "daemon/cli/input_table.h"
#include "daemon/table/spool.h"

namespace mife {

// The first of two passes: reads the whole table into the spool, and fits its bins. They come from
// every row up to 8 million cells, and past that from a seeded sample.
Binning fit_bins(InputTable& table, std::size_t bins, Spool& spool, const Parallel& parallel,
                 const std::function<void(const TableChunk&)>& also = {});

}  // namespace mife
