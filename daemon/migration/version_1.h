// Version 1 stored members one after another: numbers as they lay in memory, a list as its 64-bit length and
// its items, and what might be absent behind a flag. These give the same content as version 2. They know no
// class of today's, so no later change reaches them. A result reads from its input, which must outlive it.
// All throw BadState.
#pragma once

#include "daemon/store/store.h"

namespace mife::version_1 {

StoredBytes definition_file(const StoredBytes& stored);
StoredBytes checkpoint_file(const StoredBytes& stored);
StoredBytes journal_record(const StoredBytes& stored);
StoredBytes late_record(const StoredBytes& stored);

}  // namespace mife::version_1
