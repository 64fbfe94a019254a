#pragma once

#include "daemon/store/disk.h"

namespace mife {

// Links a damaged file into `folder`, which takes no space and keeps it when the original goes.
// Returns the link.
Path keep_aside(Disk& disk, const Path& file, const Path& folder);

}  // namespace mife
