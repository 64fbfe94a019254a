#include "daemon/cluster/fleet.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/projection/footprint.h"
#include "daemon/net/throttled_log.h"
#include "daemon/stream/recovery.h"
#include "proto/names.h"
#include "proto/refusal.h"

namespace mife {
namespace {

using namespace std::chrono_literals;

// A model's memory. Its work per window is in about the same proportion.
std::uint64_t cost_of(const StreamDefinition& definition) {
  return model_bytes(std::max<std::size_t>(1, definition.tag_count()), definition.settings);
}

}  // namespace

Fleet::Fleet(const Settings& settings, Nats& nats, NatsStore& store, Registry& registry, Threads threads,
             Roster::Member self, std::vector<std::string> relearn, Task changed)
    : settings_(settings),
      store_(store),
      registry_(registry),
      threads_(std::move(threads)),
      name_(self.name),
      relearn_(std::move(relearn)),
      changed_(std::move(changed)),
      membership_(nats, settings.cluster.value_or(ClusterSettings()).lease, std::move(self),
                  [this](const std::shared_ptr<const Roster>& roster, const std::string& problem) {
                    threads_.network([this, roster, problem] { take_roster(roster, problem); });
                  }) {}

Fleet::Place Fleet::place_of(const std::string& stream) const {
  if (!roster_) return {};
  const auto lease = roster_->leases.find(stream);
  if (lease == roster_->leases.end()) return {problem_.empty() ? Place::Kind::absent : Place::Kind::moving};
  const auto owner = roster_->members.find(lease->second.owner);
  if (owner == roster_->members.end()) return {};
  if (owner->first != membership_.id())
    return {Place::Kind::there, lease->second.term, owner->second.addresses};
  const auto held = held_.find(stream);
  const bool is_served = held != held_.end() && held->second.phase == Held::Phase::serving;
  return {is_served ? Place::Kind::here : Place::Kind::moving, lease->second.term};
}

void Fleet::ask_for(const std::string& stream, const StreamDefinition& definition) {
  check_stream_name(stream);
  if (roster_->leases.size() + asked_for_.size() >= max_cluster_streams) {
    throw ProtocolError(Refusal::limit,
                        fmt::format("stream {} is refused: the cluster has its limit of {} streams", stream,
                                    max_cluster_streams));
  }
  std::uint64_t budget = 0;
  for (const auto& [id, member] : roster_->members) budget = std::max(budget, member.budget);
  if (const auto refusal = memory_refusal(definition.tag_count(), definition.settings, {budget}))
    throw ProtocolError(Refusal::limit, fmt::format("stream {} is refused: {}", stream, *refusal));
  if (asked_for_.try_emplace(stream, cost_of(definition), Clock::now() + 10s).second) wish(true);
}

void Fleet::take_roster(std::shared_ptr<const Roster> roster, const std::string& problem) {
  if (problem != problem_) warn_throttled(problem.empty() ? "cluster: NATS answers" : "cluster: " + problem);
  problem_ = problem;
  if (!roster) return;
  const bool has_changed = !roster_ || *roster != *roster_;
  roster_ = std::move(roster);
  std::erase_if(asked_for_, [this](const auto& asked) {
    return roster_->leases.contains(asked.first) || Clock::now() > asked.second.second;
  });
  advance();
  wish(false);
  if (has_changed) changed_();
}

const Roster::Lease* Fleet::lease_of(const std::string& stream, const Held& held) const {
  const auto lease = roster_->leases.find(stream);
  const bool is_ours = lease != roster_->leases.end() && lease->second.owner == membership_.id() &&
                       lease->second.term == held.term->number;
  return is_ours ? &lease->second : nullptr;
}

void Fleet::advance() {
  if (!roster_ || is_stopping_) return;
  for (const auto& [name, lease] : roster_->leases) {
    if (lease.owner == membership_.id() && !held_.contains(name))
      held_[name].term = std::make_shared<Term>(lease.term, lease.is_stored);
  }
  bool has_changed = false;
  for (auto& [name, held] : held_) has_changed = step(name, held) || has_changed;
  std::erase_if(held_, [this](const auto& entry) {
    return entry.second.phase >= Held::Phase::released && lease_of(entry.first, entry.second) == nullptr;
  });
  if (!has_changed) return;
  wish(true);
  changed_();
}

// Returns whether others must hear of it.
bool Fleet::step(const std::string& name, Held& held) {
  using enum Held::Phase;
  const Roster::Lease* lease = lease_of(name, held);
  const bool must_go = lease == nullptr || !lease->heir.empty() || held.term->is_over;
  Stream* stream = registry_.find(name);
  const Held::Phase before = held.phase;
  if ((held.phase == waiting && must_go) ||
      (held.phase == draining && (stream == nullptr || stream->is_idle()))) {
    held.phase = released;
  } else if (held.phase == waiting && Clock::now() >= held.due) {
    open(name, held);
  } else if (held.phase == serving && must_go) {
    spdlog::info(
        "stream {}: {}", name,
        lease != nullptr && !held.term->is_over ? "handing it over" : "another daemon has taken it over");
    held.phase = closing;
  } else if (held.phase == serving && stream != nullptr) {
    held.due = Clock::now() + 1min;
  } else if (held.phase == serving && Clock::now() >= held.due) {
    held.phase = forgotten;  // It never got a row, as with a mistyped name.
  } else if (held.phase == closing && stream != nullptr && registry_.has_senders(*stream)) {
    stream->release_senders();
  } else if (held.phase == closing) {
    if (stream != nullptr) stream->wind_down();
    held.phase = draining;
  }
  if (held.phase >= released && before < released) {
    registry_.drop(name);
    store_.let_go(name);
  }
  return held.phase != before && held.phase >= closing;
}

void Fleet::open(const std::string& name, Held& held) {
  const std::uint64_t cost = roster_->leases.at(name).cost;
  const std::string lack =
      cost <= registry_.free_bytes()
          ? ""
          : fmt::format(
                "it needs {}, and {} of the memory budget is free. Add a daemon, or raise memory_budget",
                describe_bytes(cost), describe_bytes(registry_.free_bytes()));
  held.phase = Held::Phase::opening;
  threads_.bulk_disk([this, name, lack, term = held.term] {
    const auto opened = std::make_shared<Opened>();
    try {
      store_.take(name, term);
      StreamStore stored = store_.open(name, {});
      const bool has_events = stored.journal->end() > 0;
      // A stream with nothing stored is served all the same, so that its gateway is told why it is refused.
      if (has_events && !lack.empty()) throw std::runtime_error(lack);
      opened->start = recover(std::move(stored), threads_.parallel);
      if (has_events && !opened->start.state)
        opened->failure = "NATS has its journal, and nothing that says what its tags were";
    } catch (const NatsLacks& error) {
      *opened = {.failure = error.what(), .pause = 1s, .is_absent = true};
    } catch (const NatsError& error) {
      *opened = {.failure = error.what(), .pause = 500ms};
    } catch (const std::exception& error) {
      opened->failure = error.what();
    }
    threads_.network([this, name, opened] { adopt(name, std::move(*opened)); });
  });
}

void Fleet::adopt(const std::string& name, Opened opened) {
  constexpr std::size_t absences_of_a_removed_stream = 60;
  Held& held = held_.at(name);
  held = {held.term, Held::Phase::waiting, Clock::now() + opened.pause, opened.failure,
          opened.is_absent ? held.times_absent + 1 : 0};
  if (held.times_absent >= absences_of_a_removed_stream) held.phase = Held::Phase::forgotten;
  if (is_stopping_ || lease_of(name, held) == nullptr) return;
  try {
    if (opened.failure.empty() && opened.start.state)
      registry_.adopt(name, std::move(opened.start), std::ranges::count(relearn_, name) > 0);
  } catch (const std::runtime_error& error) {
    held.problem = error.what();
  }
  if (!held.problem.empty())
    return warn_throttled(fmt::format("stream {} cannot be taken up yet: {}", name, held.problem));
  held = {held.term, Held::Phase::serving, Clock::now() + 1min};
  ++streams_taken_;
  changed_();
}

void Fleet::wish(bool is_urgent) {
  Membership::Wishes wishes{.budget = settings_.memory_budget};
  for (const auto& [name, asked] : asked_for_) wishes.new_streams[name] = asked.first;
  for (const auto& [name, held] : held_) {
    if (Stream* stream = registry_.find(name)) wishes.costs[name] = cost_of(stream->catalogue().definition());
    if (held.phase == Held::Phase::released) wishes.released[name] = held.term->number;
    if (held.phase == Held::Phase::forgotten) wishes.forgotten[name] = held.term->number;
  }
  membership_.wish(std::move(wishes), is_urgent);
}

bool Fleet::is_taking() const {
  return std::ranges::any_of(held_,
                             [](const auto& entry) { return entry.second.phase == Held::Phase::opening; });
}

ClusterStatus Fleet::status() const {
  ClusterStatus status{.self = name_, .problem = problem_, .streams_taken = streams_taken_};
  if (!roster_) return status;
  const auto name_of = [this](const std::string& id) {
    return roster_->members.contains(id) ? roster_->members.at(id).name : "";
  };
  std::map<std::string, std::uint64_t> costs;
  for (const auto& [name, lease] : roster_->leases) {
    costs[lease.owner] += lease.cost;
    status.streams.push_back({name, name_of(lease.owner), name_of(lease.heir),
                              held_.contains(name) ? held_.at(name).problem : ""});
  }
  for (const auto& [id, member] : roster_->members)
    status.nodes.push_back(
        {member.name, member.addresses.http.text(), costs[id], member.budget, id == membership_.id()});
  const auto self = std::ranges::find(status.nodes, true, &ClusterStatus::Node::is_self);
  if (self != status.nodes.end() &&
      std::ranges::count(status.nodes, self->http, &ClusterStatus::Node::http) > 1)
    status.problem = "another daemon also gives its address as " + self->http +
                     ". Set listen or cluster.host to what the others can reach";
  std::ranges::sort(status.nodes, {}, &ClusterStatus::Node::name);
  return status;
}

}  // namespace mife
