#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "daemon/base/limits.h"
#include "daemon/cluster/nats.h"
#include "daemon/cluster/roster.h"

namespace mife {

// This daemon's part in keeping the roster, on a thread of its own. Each round it writes its heartbeat, reads
// the others', and puts right what it finds.
class Membership {
 public:
  struct Requests {
    std::map<std::string, std::uint64_t> new_streams;  // With their costs.
    std::map<std::string, std::uint64_t> costs;        // Of the streams that are being served.
    std::map<std::string, std::uint64_t>
        released;  // With the terms in which they were owned, as are the next.
    std::map<std::string, std::uint64_t> forgotten;
    std::uint64_t budget = 1;
  };

  // Called after each round, with the roster or else the problem.
  using Report = std::function<void(std::shared_ptr<const Roster> roster, const std::string& problem)>;

  Membership(Nats& nats, std::chrono::nanoseconds lease, Roster::Member self, Report report);

  const std::string& id() const { return id_; }

  // They stand until the next call.
  void request_changes(Requests requests, bool is_urgent);

  // Gives up all leases if NATS can be reached, and ends the thread. This blocks.
  void leave();

 private:
  struct Heartbeat {
    std::uint64_t sequence = 0;
    std::chrono::nanoseconds silence{};
  };

  void run(const std::stop_token& stop);
  void take_round(std::chrono::nanoseconds since_last);
  void require_buckets();
  void update(const std::function<void(Roster&)>& change);
  void grant(Roster& roster, const Requests& requests) const;
  bool is_dead(const std::string& id, std::chrono::nanoseconds since_last);

  Nats& nats_;
  // Two buckets, since a write can be made to depend only on a whole bucket's last one.
  std::string roster_bucket_;
  std::string heartbeat_bucket_;
  std::chrono::nanoseconds lease_;
  std::string id_;
  Roster::Member self_;
  Report report_;
  bool has_buckets_ = false;
  std::size_t denials_ = 0;
  bool has_joined_ = false;
  Roster roster_;
  std::uint64_t revision_ = 0;
  std::map<std::string, Heartbeat> heartbeats_;

  std::mutex mutex_;
  std::condition_variable_any woken_;
  Requests requests_;
  bool is_urgent_ = false;
  std::jthread thread_;
};

}  // namespace mife
