// Stored state as Protobuf messages. They are written and read as they go, since a checkpoint can be larger
// than generated classes allow, and than memory could hold twice.
#pragma once

#include "core/support/fields.h"
#include "daemon/store/store.h"

namespace mife {

using Members = std::function<void(Fields&)>;

// With an `owner`, long lists are not copied: they must stay as they are for as long as it is kept.
void encode(const Members& members, const PieceSink& sink, const std::shared_ptr<const void>& owner = {});
std::vector<Piece> encode(const Members& members, const std::shared_ptr<const void>& owner = {});

// The fields must come in the order of their numbers. Throws BadState.
void decode(const Members& members, const StoredBytes& stored);

}  // namespace mife
