#include "daemon/cluster/fleet.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "daemon/base/throttled_log.h"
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

Fleet::Fleet(Nats& nats, NatsStore& store, Registry& registry, Threads threads, Roster::Member self,
             std::vector<std::string> relearn, Task changed)
    : settings_(registry.settings()),
      nats_(nats),
      store_(store),
      registry_(registry),
      threads_(std::move(threads)),
      name_(self.name),
      relearn_(std::move(relearn)),
      changed_(std::move(changed)),
      membership_(nats, settings_.cluster.value_or(ClusterSettings()).lease, std::move(self),
                  [this](const std::shared_ptr<const Roster>& roster, const std::string& problem) {
                    threads_.network([this, roster, problem] { take_roster(roster, problem); });
                  }) {}

Place Fleet::place_of(const std::string& stream) const {
  if (!roster_) return {};
  const auto lease = roster_->leases.find(stream);
  if (lease == roster_->leases.end()) return {problem_.empty() ? Place::Kind::absent : Place::Kind::moving};
  const auto owner = roster_->members.find(lease->second.owner);
  if (owner == roster_->members.end()) return {};
  if (owner->first != membership_.id())
    return {Place::Kind::there, lease->second.term, owner->second.addresses};
  const auto tenure = tenures_.find(stream);
  const bool is_served = tenure != tenures_.end() && tenure->second.phase == Tenure::Phase::serving;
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
  if (asked_for_.try_emplace(stream, cost_of(definition), Clock::now() + 10s).second) request_changes(true);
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
  request_changes(false);
  if (has_changed) changed_();
}

const Roster::Lease* Fleet::lease_of(const std::string& stream, const Tenure& tenure) const {
  const auto lease = roster_->leases.find(stream);
  const bool is_ours = lease != roster_->leases.end() && lease->second.owner == membership_.id() &&
                       lease->second.term == tenure.term->number;
  return is_ours ? &lease->second : nullptr;
}

void Fleet::advance() {
  if (!roster_ || is_stopping_) return;
  for (const auto& [name, lease] : roster_->leases) {
    if (lease.owner == membership_.id() && !tenures_.contains(name))
      tenures_[name].term = std::make_shared<Term>(lease.term, lease.is_stored);
  }
  bool has_changed = false;
  for (auto& entry : tenures_)
    attempt("stream " + entry.first, [&] { has_changed = step(entry.first, entry.second) || has_changed; });
  std::erase_if(tenures_, [this](const auto& entry) {
    return entry.second.phase >= Tenure::Phase::released && lease_of(entry.first, entry.second) == nullptr;
  });
  if (!has_changed) return;
  request_changes(true);
  changed_();
}

// Returns whether others must hear of it.
bool Fleet::step(const std::string& name, Tenure& tenure) {
  using enum Tenure::Phase;
  const Roster::Lease* lease = lease_of(name, tenure);
  const bool must_go = lease == nullptr || !lease->heir.empty() || tenure.term->is_over;
  Stream* stream = registry_.find(name);
  const Tenure::Phase before = tenure.phase;
  if ((tenure.phase == waiting && must_go) ||
      (tenure.phase == draining && tenure.output->is_idle() && (stream == nullptr || stream->is_idle()))) {
    tenure.phase = released;
  } else if (tenure.phase == waiting && Clock::now() >= tenure.due) {
    open(name, tenure);
  } else if (tenure.phase == serving && must_go) {
    spdlog::info(
        "stream {}: {}", name,
        lease != nullptr && !tenure.term->is_over ? "handing it over" : "another daemon has taken it over");
    tenure.phase = closing;
  } else if (tenure.phase == serving && stream != nullptr) {
    tenure.due = Clock::now() + 1min;
  } else if (tenure.phase == serving && Clock::now() >= tenure.due) {
    tenure.phase = forgotten;  // It never got a row, as with a mistyped name.
  } else if (tenure.phase == closing && stream != nullptr && stream->has_writers()) {
    stream->release_senders();
  } else if (tenure.phase == closing) {
    if (stream != nullptr) stream->wind_down();
    tenure.phase = draining;
  }
  if (tenure.phase >= released && before < released) {
    tenure.output.reset();
    registry_.drop(name);
    store_.let_go(name);
  }
  return tenure.phase != before && tenure.phase >= closing;
}

void Fleet::open(const std::string& name, Tenure& tenure) {
  const std::uint64_t cost = roster_->leases.at(name).cost;
  const std::string lack =
      cost <= registry_.memory().free_bytes()
          ? ""
          : fmt::format(
                "it needs {}, and {} of the memory budget is free. Add a daemon, or raise memory_budget",
                describe_bytes(cost), describe_bytes(registry_.memory().free_bytes()));
  tenure.phase = Tenure::Phase::opening;
  threads_.bulk_disk(
      [this, name, lack, term = tenure.term, relearns = std::ranges::count(relearn_, name) > 0] {
        const auto opened = std::make_shared<Opened>();
        try {
          store_.take(name, term);
          StreamStore stored = registry_.store()->open(name, {});
          const bool has_events = stored.journal->end() > 0;
          // A stream with nothing stored is served all the same, so that its gateway is told why it is
          // refused.
          if (has_events && !lack.empty()) throw std::runtime_error(lack);
          opened->start = recover(std::move(stored), threads_.parallel, relearns);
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
  Tenure& tenure = tenures_.at(name);
  tenure = {tenure.term, Tenure::Phase::waiting, Clock::now() + opened.pause, opened.failure,
            opened.is_absent ? tenure.times_absent + 1 : 0};
  if (tenure.times_absent >= absences_of_a_removed_stream) tenure.phase = Tenure::Phase::forgotten;
  if (is_stopping_ || lease_of(name, tenure) == nullptr) return;
  const std::uint64_t logged = opened.start.state ? opened.start.store.vectors->end() : 0;
  try {
    if (opened.failure.empty() && opened.start.state)
      registry_.adopt(name, std::move(opened.start), std::ranges::count(relearn_, name) > 0);
  } catch (const std::runtime_error& error) {
    tenure.problem = error.what();
  }
  if (!tenure.problem.empty())
    return warn_throttled(fmt::format("stream {} cannot be taken up yet: {}", name, tenure.problem));
  tenure = {tenure.term, Tenure::Phase::serving, Clock::now() + 1min};
  tenure.output = std::make_unique<NatsOutput>(nats_, name, registry_.feed(name), logged, threads_);
  std::erase(relearn_, name);  // It allows data to be given up, so it holds once.
  ++streams_taken_;
  changed_();
}

void Fleet::request_changes(bool is_urgent) {
  Membership::Requests requests{.budget = settings_.memory_budget};
  for (const auto& [name, asked] : asked_for_) requests.new_streams[name] = asked.first;
  for (const auto& [name, tenure] : tenures_) {
    if (Stream* stream = registry_.find(name)) requests.costs[name] = cost_of(stream->definition());
    if (tenure.phase == Tenure::Phase::released) requests.released[name] = tenure.term->number;
    if (tenure.phase == Tenure::Phase::forgotten) requests.forgotten[name] = tenure.term->number;
  }
  membership_.request_changes(std::move(requests), is_urgent);
}

bool Fleet::is_idle() const {
  return std::ranges::all_of(tenures_ | std::views::values, [](const Tenure& tenure) {
    return tenure.phase != Tenure::Phase::opening && (!tenure.output || tenure.output->is_idle());
  });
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
                              tenures_.contains(name) ? tenures_.at(name).problem : ""});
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
