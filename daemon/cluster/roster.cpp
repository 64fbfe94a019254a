#include "daemon/cluster/roster.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/values.h"
#include "daemon/store/store.h"

namespace mife {
namespace {

constexpr std::uint32_t roster_version = 1;

// What each member will hold once all streams have been handed over.
class Loads {
 public:
  explicit Loads(const Roster& roster) : members_(roster.members) {
    for (const auto& [id, member] : members_) costs_[id] = 0;
    for (const auto& [name, lease] : roster.leases) {
      if (members_.contains(lease.owner))
        add(lease.heir.empty() ? lease.owner : lease.heir, static_cast<double>(lease.cost));
    }
  }

  void add(const std::string& id, double cost) { costs_[id] += cost; }
  double share(const std::string& id, double more = 0) const {
    return (costs_.at(id) + more) / static_cast<double>(members_.at(id).budget);
  }

  const std::string& emptiest_with(double cost) const {
    return std::ranges::min_element(costs_, {}, [&](const auto& entry) { return share(entry.first, cost); })
        ->first;
  }

 private:
  const std::map<std::string, Roster::Member>& members_;
  std::map<std::string, double> costs_;
};

// A move interrupts its stream, so it must take a twentieth off the fuller of the two members.
void name_heir_if_worth_it(Roster::Lease& lease, Loads& loads) {
  constexpr double worth_a_move = 0.95;
  const auto cost = static_cast<double>(lease.cost);
  const std::string& heir = loads.emptiest_with(cost);
  if (loads.share(heir, cost) >= worth_a_move * loads.share(lease.owner)) return;
  lease.heir = heir;
  loads.add(heir, cost);
  loads.add(lease.owner, -cost);
}

}  // namespace

void Roster::spread() {
  if (members.empty()) return;
  std::vector<Lease*> largest_first;
  for (auto& [name, lease] : leases) {
    if (!members.contains(lease.heir) || !members.contains(lease.owner)) lease.heir.clear();
    largest_first.push_back(&lease);
  }
  std::ranges::stable_sort(largest_first, std::greater(), &Lease::cost);
  Loads loads(*this);
  for (Lease* lease : largest_first) {
    if (members.contains(lease->owner)) continue;
    lease->owner = loads.emptiest_with(static_cast<double>(lease->cost));
    lease->term = ++last_term;
    loads.add(lease->owner, static_cast<double>(lease->cost));
  }
  for (Lease* lease : largest_first) {
    if (lease->heir.empty()) name_heir_if_worth_it(*lease, loads);
  }
}

void Roster::hand_over(const std::string& stream) {
  Lease& lease = leases.at(stream);
  lease = {.owner = lease.heir, .term = ++last_term, .cost = lease.cost, .is_stored = lease.is_stored};
}

std::string Roster::text() const {
  nlohmann::json json{{"format", roster_version},
                      {"last_term", last_term},
                      {"members", nlohmann::json::object()},
                      {"leases", nlohmann::json::object()}};
  for (const auto& [id, member] : members) {
    json["members"][id] = {{"name", member.name},
                           {"ingest", member.addresses.ingest.text()},
                           {"publish", member.addresses.publish.text()},
                           {"http", member.addresses.http.text()},
                           {"budget", member.budget}};
  }
  for (const auto& [name, lease] : leases)
    json["leases"][name] = {{"owner", lease.owner},
                            {"term", lease.term},
                            {"heir", lease.heir},
                            {"cost", lease.cost},
                            {"stored", lease.is_stored}};
  return json.dump();
}

Roster Roster::parse(std::string_view text) {
  const auto json = nlohmann::json::parse(text);
  if (json.at("format") > roster_version)
    throw NewerFormat("the cluster's roster", json.at("format"), roster_version);
  Roster roster{json.at("last_term")};
  for (const auto& [id, member] : json.at("members").items()) {
    const auto address = [&fields = member](const char* port) {
      return parse_address(fields.at(port).template get<std::string>());
    };
    roster.members[id] = {
        member.at("name"), {address("ingest"), address("publish"), address("http")}, member.at("budget")};
  }
  for (const auto& [name, lease] : json.at("leases").items())
    roster.leases[name] = {lease.at("owner"), lease.at("term"), lease.at("heir"), lease.at("cost"),
                           lease.at("stored")};
  return roster;
}

}  // namespace mife
