#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "proto/address.h"

namespace mife {

// libmosquitto tries only the first of a name's addresses, unless it may block. This gives another, in
// numbers, if the first takes no connection and that one does.
std::optional<std::string> fallback_address(const Address& broker, const std::stop_token& stop);

}  // namespace mife
