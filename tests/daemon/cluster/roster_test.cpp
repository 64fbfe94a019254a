#include "daemon/cluster/roster.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/support/random.h"

namespace mife {
namespace {

// Returns the number of streams that were handed over.
std::size_t settle(Roster& roster) {
  for (std::size_t moves = 0;;) {
    roster.spread();
    const std::size_t before = moves;
    for (const auto& [name, lease] : roster.leases) {
      if (lease.heir.empty()) continue;
      roster.hand_over(name);
      ++moves;
    }
    if (moves == before || moves > 10'000) return moves;
  }
}

double share_of(const Roster& roster, const std::string& id, std::uint64_t more = 0) {
  for (const auto& [name, lease] : roster.leases) more += lease.owner == id ? lease.cost : 0;
  return static_cast<double>(more) / static_cast<double>(roster.members.at(id).budget);
}

TEST(Roster, AJoinerTakesItsShareOfEqualStreamsAndNoOthersMove) {
  Roster roster{.members = {{"a", {}}, {"b", {}}}};
  for (char name = 'a'; name < 'm'; ++name) roster.leases[{name}].cost = 1;
  EXPECT_EQ(settle(roster), 0);
  roster.members["c"] = {};
  EXPECT_EQ(settle(roster), 4);
  EXPECT_EQ(share_of(roster, "a"), 4);
  EXPECT_EQ(share_of(roster, "c"), 4);
}

TEST(Roster, WhoeverComesAndGoesItSettlesEvenlyAndEveryNewOwnerHasAHigherTerm) {
  Random random(1);
  const auto below = [&](std::size_t limit) { return random.choose(1, limit)[0]; };
  Roster roster{.members = {{"first", {}}}};
  for (int round = 0; round < 300; ++round) {
    const Roster before = roster;
    const std::string id = std::to_string(below(6));
    if (roster.members.erase(id) == 0) roster.members[id] = {.budget = 1 + below(3)};
    roster.leases[std::to_string(below(40))].cost = 1 + (below(30) * below(30));
    ASSERT_LE(settle(roster), 2 * roster.leases.size());
    ASSERT_EQ(Roster::parse(roster.text()), roster);
    for (const auto& [name, lease] : roster.leases) {
      const auto old = before.leases.find(name);
      ASSERT_TRUE(lease.term > before.last_term ||
                  (old->second.owner == lease.owner && old->second.term == lease.term));
      for (const auto& [other, member] : roster.members)
        ASSERT_GE(share_of(roster, other, lease.cost), 0.95 * share_of(roster, lease.owner));
    }
  }
}

}  // namespace
}  // namespace mife
