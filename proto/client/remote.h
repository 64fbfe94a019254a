#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "proto/address.h"
#include "proto/tls.h"

namespace mife {

// Where a daemon is, and how to be let in.
struct Remote {
  std::vector<Address> addresses;  // Any of a cluster's daemons will do.
  std::string token;
  std::optional<TlsContext> tls;

  // How long a daemon may stay silent that owes an answer. Short if there is another to try.
  std::chrono::milliseconds silence() const { return std::chrono::seconds(addresses.size() > 1 ? 6 : 30); }
};

}  // namespace mife
