#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "config/settings.h"

namespace mife {

// Who is in a cluster, and who holds each stream. It is one value in the key-value store, and is replaced
// only by a daemon that has read the latest.
struct Roster {
  struct Member {
    std::string name;
    ListenSettings addresses;
    std::uint64_t budget = 1;

    bool operator==(const Member&) const = default;
  };

  // It lasts while its owner's heartbeat does.
  struct Lease {
    std::string owner;  // A member's id, which is new at each start.
    std::uint64_t term = 0;
    std::string heir;  // If set, the owner is to hand the stream over.
    std::uint64_t cost = 0;
    bool is_stored = false;  // An owner has created its logs.

    bool operator==(const Lease&) const = default;
  };

  std::uint64_t last_term = 0;
  std::map<std::string, Member> members;
  std::map<std::string, Lease> leases;

  // Gives every stream a member as its owner, and names heirs until the shares of the budgets are about even.
  void spread();
  void hand_over(const std::string& stream);

  std::string text() const;
  static Roster parse(std::string_view text);

  bool operator==(const Roster&) const = default;
};

}  // namespace mife
