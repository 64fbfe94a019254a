#pragma once

#include "daemon/store/store.h"

namespace mife {

// The same store, which gives what an earlier release wrote in today's formats. It rewrites nothing: a stream
// that was loaded from an older format takes a checkpoint at once, which replaces each file wholly or not at
// all.
std::unique_ptr<Store> with_migration(Store& store);

}  // namespace mife
