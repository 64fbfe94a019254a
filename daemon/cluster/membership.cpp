#include "daemon/cluster/membership.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>
#include <utility>

namespace mife {
namespace {

std::string draw_id() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

std::string subject_of(const std::string& bucket, const std::string& key) {
  return "$KV." + bucket + "." + key;
}

Nats::Message value_of(Nats& nats, const std::string& bucket, const std::string& key) {
  return nats.last("KV_" + bucket, subject_of(bucket, key)).value_or(Nats::Message());
}

}  // namespace

Membership::Membership(Nats& nats, std::chrono::nanoseconds lease, Roster::Member self, Report report)
    : nats_(nats),
      roster_bucket_(nats.cluster_name()),
      heartbeat_bucket_(nats.cluster_name() + "_heartbeats"),
      lease_(lease),
      id_(draw_id()),
      self_(std::move(self)),
      report_(std::move(report)),
      requests_{.budget = self_.budget},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Membership::request_changes(Requests requests, bool is_urgent) {
  const std::scoped_lock lock(mutex_);
  requests_ = std::move(requests);
  is_urgent_ = is_urgent_ || is_urgent;
  if (is_urgent) woken_.notify_one();
}

void Membership::run(const std::stop_token& stop) {
  const auto pause = std::min<std::chrono::nanoseconds>(lease_ / 10, std::chrono::milliseconds(500));
  for (auto last = std::chrono::steady_clock::now(); !stop.stop_requested();) {
    const auto now = std::chrono::steady_clock::now();
    try {
      // Time in which this daemon could not look, or stood still itself, is no one's silence.
      take_round(std::min<std::chrono::nanoseconds>(now - std::exchange(last, now), 2 * pause));
      report_(std::make_shared<const Roster>(roster_), "");
    } catch (const std::exception& error) {
      heartbeats_.clear();
      report_(nullptr, error.what());
    }
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, stop, pause, [this] { return std::exchange(is_urgent_, false); });
  }
}

void Membership::take_round(std::chrono::nanoseconds since_last) {
  nats_.connect();
  if (!has_buckets_) require_buckets();
  nats_.append(subject_of(heartbeat_bucket_, id_), self_.name, std::nullopt);
  std::vector<std::string> dead;
  for (const auto& [id, member] : roster_.members) {
    if (id != id_ && is_dead(id, since_last)) dead.push_back(id);
  }
  const Requests requests = [this] {
    const std::scoped_lock lock(mutex_);
    return requests_;
  }();
  update([&](Roster& roster) {
    for (const std::string& id : dead) roster.members.erase(id);
    grant(roster, requests);
  });
  has_joined_ = true;
  std::erase_if(heartbeats_,
                [this](const auto& heartbeat) { return !roster_.members.contains(heartbeat.first); });
}

void Membership::require_buckets() {
  constexpr std::size_t denials_before_creating = 4;
  try {
    nats_.require_bucket(roster_bucket_, denials_ >= denials_before_creating);
    nats_.require_bucket(heartbeat_bucket_, denials_ >= denials_before_creating, std::chrono::minutes(1));
    has_buckets_ = true;
  } catch (const NatsLacks&) {
    ++denials_;
    throw;
  }
}

bool Membership::is_dead(const std::string& id, std::chrono::nanoseconds since_last) {
  const std::uint64_t beat = value_of(nats_, heartbeat_bucket_, id).sequence;
  Heartbeat& heartbeat = heartbeats_[id];
  heartbeat = beat != 0 && beat != heartbeat.sequence
                  ? Heartbeat{beat}
                  : Heartbeat{heartbeat.sequence, heartbeat.silence + since_last};
  return heartbeat.silence >= lease_;
}

void Membership::grant(Roster& roster, const Requests& requests) const {
  // Whoever had this daemon's ports before it has gone, so its lease need not run out.
  std::erase_if(roster.members, [this](const auto& member) {
    return member.second.name == self_.name && member.second.addresses == self_.addresses && !has_joined_;
  });
  (roster.members[id_] = self_).budget = requests.budget;
  for (const auto& [name, cost] : requests.new_streams) {
    if (roster.leases.size() < max_cluster_streams)
      roster.leases.try_emplace(name, Roster::Lease{.cost = cost});
  }
  const auto holds = [&](const std::string& name, std::optional<std::uint64_t> term) {
    const auto lease = roster.leases.find(name);
    return lease != roster.leases.end() && lease->second.owner == id_ &&
           lease->second.term == term.value_or(lease->second.term);
  };
  for (const auto& [name, cost] : requests.costs) {
    if (!holds(name, {})) continue;
    roster.leases[name].cost = cost;
    roster.leases[name].is_stored = true;
  }
  for (const auto& [name, term] : requests.released) {
    if (holds(name, term)) roster.hand_over(name);
  }
  for (const auto& [name, term] : requests.forgotten) {
    if (holds(name, term)) roster.leases.erase(name);
  }
}

void Membership::update(const std::function<void(Roster&)>& change) {
  constexpr int most_tries = 10;
  for (int tries = 0; tries < most_tries; ++tries) {
    const Nats::Message stored = value_of(nats_, roster_bucket_, "roster");
    if (stored.sequence < revision_) throw NatsError("NATS has an older roster than it had before");
    if (stored.sequence > revision_) roster_ = Roster::parse(stored.bytes);
    revision_ = stored.sequence;
    Roster changed = roster_;
    change(changed);
    changed.spread();
    if (changed == roster_) return;
    if (const auto revision = nats_.append(subject_of(roster_bucket_, "roster"), changed.text(), revision_)) {
      roster_ = std::move(changed);
      revision_ = *revision;
      return;
    }
  }
  throw NatsError("NATS keeps refusing changes to the roster");
}

void Membership::leave() {
  thread_.request_stop();
  thread_.join();
  try {
    update([this](Roster& roster) { roster.members.erase(id_); });
  } catch (const std::exception& error) {
    spdlog::warn("the other daemons will take over only when the lease ends: {}", error.what());
  }
}

}  // namespace mife
